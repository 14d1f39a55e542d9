import { LIMITS } from '../domain/limits.ts';
import { DEFAULT_LENGTH, type ListQuery } from '../domain/list-queries.ts';
import { PageCursor } from './cursor.ts';

/** The paginate stage: skips the entries of earlier pages, and keeps the next `n`. */
export class Paginator<Entry extends { id: string }> {
  readonly entries: Entry[] = [];
  /** True once the page is complete and one more entry is known to exist. */
  isFull = false;
  private readonly cursor: PageCursor;
  private readonly pageSize: number;

  /** `maxEntryCount` limits the total length of all pages. */
  constructor(
    { n = DEFAULT_LENGTH, cursor }: Pick<ListQuery, 'n' | 'cursor'>,
    maxEntryCount: number = LIMITS.pagingDepth,
  ) {
    this.cursor = new PageCursor(cursor);
    this.pageSize = Math.min(n, maxEntryCount - this.cursor.count);
  }

  /** The number of entries after which `isFull` is true, counting those of earlier pages. */
  get requiredEntryCount(): number {
    return this.cursor.count + this.pageSize + 1;
  }

  append(entries: Entry[]): void {
    for (const entry of entries) {
      if (this.isFull) return;
      if (this.cursor.has(entry.id)) continue;
      if (this.entries.length === this.pageSize) this.isFull = true;
      else this.entries.push(entry);
    }
  }

  /** Returns undefined on the last page. */
  getNextCursor(): string | undefined {
    return this.isFull ? this.cursor.encodeNext(this.entries.map(({ id }) => id)) : undefined;
  }
}
