import { InputError } from '../domain/errors.ts';
import { LIMITS } from '../domain/limits.ts';
import { hashText } from '../math/hash.ts';

/** Base-36 digits for each id: 1,000 hashes fit in a URL, with a collision probability of 1 in 78 million for each candidate. */
const HASH_LENGTH = 7;
const PREFIX = 'c';
const CURSOR_PATTERN = new RegExp(`^${PREFIX}(?:[0-9a-z]{${HASH_LENGTH}}){1,${LIMITS.pagingDepth}}$`);

function hashId(id: string): string {
  return ((hashText(id, 1) * 2 ** 16 + (hashText(id, 2) >>> 16)) % 36 ** HASH_LENGTH)
    .toString(36)
    .padStart(HASH_LENGTH, '0');
}

/** Holds hashes of the ids of earlier pages instead of an offset, since scores change between requests. */
export class PageCursor {
  private readonly hashes = new Set<string>();
  private readonly cursor: string;

  constructor(cursor = PREFIX) {
    this.cursor = cursor;
    if (cursor !== PREFIX && !CURSOR_PATTERN.test(cursor)) {
      throw new InputError('Invalid cursor: expected the cursor of the previous response', 'cursor');
    }
    for (let offset = PREFIX.length; offset < cursor.length; offset += HASH_LENGTH)
      this.hashes.add(cursor.slice(offset, offset + HASH_LENGTH));
  }

  get count(): number {
    return (this.cursor.length - PREFIX.length) / HASH_LENGTH;
  }

  has(id: string): boolean {
    return this.hashes.size > 0 && this.hashes.has(hashId(id));
  }

  /** Returns the cursor of the page that follows `ids`, or undefined at the paging limit. */
  encodeNext(ids: string[]): string | undefined {
    return this.count + ids.length < LIMITS.pagingDepth ? this.cursor + ids.map(hashId).join('') : undefined;
  }
}
