import Papa from 'papaparse';
import { MAX_ROW_LENGTH } from '../limits.ts';
import type { SingleFileOptions } from '../options.ts';
import { type Chunk, skipRows } from '../rows.ts';
import { countOccurrences, readLines } from './text.ts';

/** The delimiter and line terminator of a delimited file. */
export interface Dialect {
  delimiter: string;
  /** Under `\n`, a Windows line end leaves a `\r` for the cell's reader to trim, so line ends may be mixed. */
  newline: '\n' | '\r';
}

const UNCLOSED_QUOTE_MESSAGE =
  'a quote is not closed where its cell ends: put the cell in quotes, and double each quote inside it';

/** Turns whole lines into rows. After a broken quote it starts again on the next line, so that no row is swallowed. */
export class DelimitedParser {
  private readonly parser: Papa.Parser;
  private readonly dialect: Dialect;
  private rest = '';
  private line = 1;

  constructor(dialect: Dialect) {
    this.dialect = dialect;
    // Papa's "fast mode" is the slower one.
    this.parser = new Papa.Parser({ ...dialect, fastMode: false });
  }

  *parse(lines: string, isLast: boolean): Generator<Chunk<string[]>> {
    const { delimiter, newline } = this.dialect;
    const isQuoteOpen = this.rest !== '' && !lines.includes('"');
    this.rest += lines;
    if (isQuoteOpen && !isLast && this.rest.length <= MAX_ROW_LENGTH) return;
    while (this.rest) {
      const text = this.rest;
      const { data, errors, meta }: Papa.ParseResult<string[]> = this.parser.parse(text, 0, true);
      const neverCloses = meta.cursor < text.length && (isLast || text.length - meta.cursor > MAX_ROW_LENGTH);
      if (errors.length === 0 && !neverCloses) {
        yield this.consume(data, meta.cursor);
        return;
      }
      const offset = errors[0]?.index ?? meta.cursor;
      const rows = data.slice(0, errors[0]?.row);
      const end = text.indexOf(newline, offset);
      // Many programs write TSV with no quoting, so there a stray quote is plain text.
      if (delimiter === '\t') rows.push(text.slice(text.lastIndexOf(newline, offset) + 1, end).split(delimiter));
      yield { ...this.consume(rows, end + 1), syntaxError: delimiter === '\t' ? undefined : UNCLOSED_QUOTE_MESSAGE };
    }
  }

  private consume(rows: string[][], length: number): Chunk<string[]> {
    const { line, rest, dialect } = this;
    this.line += rest.includes('"') ? countOccurrences(dialect.newline, rest, length) : rows.length;
    this.rest = rest.slice(length);
    const countBreaksInCells = (index: number): number =>
      countOccurrences(dialect.newline, rows.slice(0, index).join());
    return { rows, locate: (index) => `line ${line + index + countBreaksInCells(index)}` };
  }
}

async function* parseFile(path: string, dialect: Dialect, options: SingleFileOptions): AsyncGenerator<Chunk<string[]>> {
  const parser = new DelimitedParser(dialect);
  for await (const lines of readLines(path, dialect.newline, options)) yield* parser.parse(lines, false);
  yield* parser.parse('', true);
}

/** Streams the rows of a CSV or TSV file after the first `skipCount`. */
export function readDelimited(
  path: string,
  dialect: Dialect,
  skipCount: number,
  options: SingleFileOptions,
): AsyncGenerator<Chunk<string[]>> {
  return skipRows(parseFile(path, dialect, options), skipCount);
}
