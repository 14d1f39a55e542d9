import { InputError } from '../domain/errors.ts';
import { createLimitError, MAX_BLANK_ROW_RUN } from './limits.ts';
import { FileOptionError } from './option-error.ts';
import type { ReadOptions } from './options.ts';

import type { Chunk, Row, RowSource } from './rows.ts';

/** Thrown for a cell whose meaning depends on the rest of its column. Its row is retried after `resolve`. */
export class AmbiguousCell {
  readonly resolve: () => Promise<void>;

  constructor(resolve: () => Promise<void>) {
    this.resolve = resolve;
  }
}

const MAX_REPORTED_BAD_ROWS = 5;
/** Rows read after the first bad one, to distinguish an isolated error from a misread column. */
const LOOKAHEAD_ROW_COUNT = 1000;
const MAX_ISOLATED_BAD_SHARE = 0.1;

/** One pass over a file: adds positions to row errors, and summarizes what was assumed or left out. */
export class ReadPass<Entry = Row> {
  private readonly source: RowSource<Entry>;
  private readonly options: ReadOptions;
  private readonly notes = new Map<string, number>();
  private rowCount = 0;
  private badRowCount = 0;
  private blankRunLength = 0;
  private firstError?: { problem: string; field?: string; rowCount: number };

  constructor(source: RowSource<Entry>, options: ReadOptions) {
    this.source = source;
    this.options = options;
  }

  /** Counts a row towards a closing notice. */
  note(description: string): void {
    this.notes.set(description, (this.notes.get(description) ?? 0) + 1);
  }

  /** Passes each data row to `visit`, and yields the row count of each chunk. */
  async *run(visit: (row: Entry) => void): AsyncGenerator<number> {
    for await (const chunk of this.source.chunks()) {
      const previousCount = this.rowCount;
      for (let stop = this.visitRows(chunk, 0, visit); stop; stop = this.visitRows(chunk, stop.index, visit)) {
        await stop.cell.resolve();
      }
      if (chunk.syntaxError) this.recordBadRow(new InputError(chunk.syntaxError), chunk, chunk.rows.length);
      if (this.blankRunLength > MAX_BLANK_ROW_RUN) {
        throw createLimitError(this.source.path, 'a run of blank rows', MAX_BLANK_ROW_RUN, 'rows');
      }
      this.options.progress?.(this.rowCount);
      if (!this.firstError || this.options.skipBadRows) yield this.rowCount - previousCount;
      else if (this.rowCount > this.firstError.rowCount + LOOKAHEAD_ROW_COUNT) break;
    }
    this.checkBadRows();
    this.reportNotes();
  }

  async runToEnd(visit: (row: Entry) => void): Promise<void> {
    for await (const _ of this.run(visit));
  }

  private visitRows(
    chunk: Chunk<Entry>,
    start: number,
    visit: (row: Entry) => void,
  ): { index: number; cell: AmbiguousCell } | undefined {
    const { rows } = chunk;
    for (let index = start; index < rows.length; index++) {
      try {
        this.blankRunLength++;
        if (!this.source.isData(rows[index])) continue;
        this.blankRunLength = 0;
        visit(rows[index]);
        this.rowCount++;
      } catch (error) {
        if (error instanceof AmbiguousCell) return { index, cell: error };
        if (!(error instanceof InputError)) throw error;
        this.recordBadRow(error, chunk, index);
      }
    }
    return undefined;
  }

  private recordBadRow(error: InputError, chunk: Chunk<Entry>, index: number): void {
    const { field } = error;
    const describe = (message: string): string => {
      const column = field && this.source.describeField(field);
      return `${this.source.path}, ${chunk.locate(index)}${column ? `, column ${column}` : ''}: ${message}`;
    };
    // Such a row is valid under the right option, so skipping it would lose data.
    if (error instanceof FileOptionError) throw new FileOptionError(describe(error.problem), error.remedies, { field });
    this.rowCount++;
    this.blankRunLength = 0;
    if (++this.badRowCount > MAX_REPORTED_BAD_ROWS) return;
    const problem = describe(error.message);
    this.firstError ??= { problem, field, rowCount: this.rowCount };
    if (this.options.skipBadRows) this.options.notice?.(`Left out ${problem}`);
  }

  private checkBadRows(): void {
    const { firstError, badRowCount, rowCount } = this;
    if (!firstError || (this.options.skipBadRows && badRowCount <= rowCount / 2)) return;
    const { problem, field } = firstError;
    const isIsolated = badRowCount <= Math.max(1, (rowCount - firstError.rowCount) * MAX_ISOLATED_BAD_SHARE);
    if (!isIsolated || badRowCount === rowCount) {
      throw new InputError(`${problem}. Bad rows: ${badRowCount} of the ${rowCount} read`, field);
    }
    // Skipping the ratings outside the scale would drop the best or the worst ones.
    if (problem.includes('ratingScale')) throw new InputError(problem, field);
    throw new FileOptionError(problem, [{ option: 'skipBadRows', value: true, purpose: 'To leave such rows out' }], {
      field,
    });
  }

  private reportNotes(): void {
    const { path } = this.source;
    if (this.badRowCount > 0) this.notes.set('left out as bad', this.badRowCount);
    if (this.rowCount === 0) this.options.notice?.(`${path} has no rows`);
    for (const [description, count] of this.notes) {
      this.options.notice?.(`${path}: ${count} row${count > 1 ? 's' : ''} ${description}`);
    }
  }
}
