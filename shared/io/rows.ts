/** Cells are text in a delimited file, and typed values in other formats. */
export type Row = unknown[];

/** Consecutive rows of a file. */
export interface Chunk<Entry = Row> {
  rows: Entry[];
  /** Why the row that follows `rows` could not be parsed. */
  syntaxError?: string;
  /** A row's position in the file, such as `line 7`. */
  locate: (index: number) => string;
}

/** A file that can be read as rows any number of times. */
export interface RowSource<Entry = Row> {
  path: string;
  chunks: () => AsyncGenerator<Chunk<Entry>>;
  /** False for a row without data, such as a blank line. Throws for a malformed row. */
  isData: (row: Entry) => boolean;
  describeField: (field: string) => string | undefined;
}

/** Drops the first `skipCount` rows. A row with a syntax error counts as one. */
export async function* skipRows<Entry>(
  chunks: AsyncIterable<Chunk<Entry>>,
  skipCount: number,
): AsyncGenerator<Chunk<Entry>> {
  let remaining = skipCount;
  for await (const chunk of chunks) {
    const start = remaining;
    const size = chunk.rows.length + (chunk.syntaxError ? 1 : 0);
    remaining = Math.max(0, remaining - size);
    if (start === 0) yield chunk;
    else if (start < size)
      yield { ...chunk, rows: chunk.rows.slice(start), locate: (index) => chunk.locate(index + start) };
  }
}

/** Replaces each row with any number of rows, which keep its position in the file. */
export async function* expandRows<Entry>(
  chunks: AsyncIterable<Chunk<Entry>>,
  expand: (row: Entry) => Row[],
): AsyncGenerator<Chunk> {
  for await (const { rows, locate, syntaxError } of chunks) {
    const groups = rows.map(expand);
    const listOrigins = (): number[] => groups.flatMap((group, origin) => group.map(() => origin));
    yield { rows: groups.flat(), syntaxError, locate: (index) => locate(listOrigins()[index] ?? groups.length) };
  }
}
