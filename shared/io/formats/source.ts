import { isJsonObject } from '../../domain/catalog/item.ts';
import { InputError } from '../../domain/errors.ts';
import { getCellText } from '../cells.ts';
import { checkColumnCount, MAX_HEADER_ROW } from '../limits.ts';
import type { OptionNames, ReadOptions, SingleFileOptions } from '../options.ts';
import { type Chunk, expandRows, type Row, skipRows } from '../rows.ts';
import { DelimitedParser, readDelimited } from './delimited.ts';
import { isJson, type JsonRecord, readJsonValues } from './json.ts';
import { detectNewline, HEAD_LENGTH, readHead, readMagic, readText } from './text.ts';

/** A supported file format. */
export type Format = 'delimited' | 'json' | 'xlsx' | 'parquet' | 'xml';

/** A file whose format is known. */
export interface OpenedFile {
  path: string;
  format: Format;
  /** The start of a text file; empty for a binary format. */
  head: string;
  options: SingleFileOptions;
}

/** Rows among which the header, if any, is still to be found. */
export interface Grid {
  /** Absent for a worksheet. */
  delimiter?: string;
  firstRows: string[][];
  readRows: (skipCount: number) => AsyncGenerator<Chunk>;
}

/** Rows whose column names the format supplies. */
export interface NamedRows {
  header: string[];
  /** Columns outside `selected` may be left undefined. An empty row marks a malformed record. */
  readRows: (selected?: number[]) => AsyncGenerator<Chunk>;
}

/** Converts a nested record to one flat record per row. */
export type Flatten = (record: JsonRecord) => JsonRecord[];

const DELIMITERS = [',', ';', '\t', '::', '|', ' '];
const MARKUP = /^\s*<(?!\w+>[,;\t])([?!]|[a-z][\w:]*[\s/>])|^\s*<(!doctype|html)\b/i;
/** Nested Parquet columns that a schema reads. Others, such as GA4's event_params, are not decoded. */
const READ_NESTED_COLUMN = /^(items|products|ecommerce|properties|attributes|data|input|output)$/;

/** Detects a file's format from its content, and selects the options that `optionNames` gives for it. */
export async function openFile(path: string, given: ReadOptions, optionNames: OptionNames): Promise<OpenedFile> {
  const { columns, encoding, sheet } = optionNames;
  const options = { ...given, columns: given[columns], encoding: given[encoding], sheet: given[sheet], optionNames };
  const magic = await readMagic(path);
  if (magic === '\xd0\xcf\x11\xe0')
    throw new InputError(`${path} is an .xls or encrypted workbook: save it as .xlsx or CSV`);
  if (magic === 'PK\x03\x04') return { path, format: 'xlsx', head: '', options };
  if (magic === 'PAR1') return { path, format: 'parquet', head: '', options };
  const head = await readHead(path, options);
  return { path, format: MARKUP.test(head) ? 'xml' : isJson(head) ? 'json' : 'delimited', head, options };
}

function createDelimitedGrid({ path, head, options }: OpenedFile, delimiter: string): Grid {
  const dialect = { delimiter, newline: detectNewline(head) };
  // The last line of a long head is truncated.
  const lines = head.length > HEAD_LENGTH ? head : head + dialect.newline;
  const firstRows: string[][] = [];
  for (const chunk of new DelimitedParser(dialect).parse(lines, false)) {
    for (const row of chunk.rows) firstRows.push(row);
    if (chunk.syntaxError) firstRows.push([]);
    if (firstRows.length > MAX_HEADER_ROW) break;
  }
  return { delimiter, firstRows, readRows: (skipCount) => readDelimited(path, dialect, skipCount, options) };
}

/** Collects the first `count` rows that `isData` accepts, giving up after a long run of others. */
export async function takeRows(chunks: AsyncIterable<Chunk>, count: number, isData = (_: Row) => true): Promise<Row[]> {
  const taken: Row[] = [];
  let rowCount = 0;
  for await (const { rows } of chunks) {
    for (const row of rows) {
      if ((isData(row) && taken.push(row) === count) || ++rowCount === count * 10) return taken;
    }
  }
  return taken;
}

/** Any record may introduce a key, so the header takes a pass over all of them. */
async function tabulateRecords(
  path: string,
  readRecords: () => AsyncIterable<Chunk<unknown>>,
  flatten: Flatten,
): Promise<NamedRows> {
  const keys = new Set<string>();
  for await (const { rows } of readRecords()) {
    for (const record of rows.filter(isJsonObject).flatMap(flatten)) for (const key in record) keys.add(key);
    checkColumnCount(path, keys.size);
  }
  if (keys.size === 0) throw new InputError(`${path} holds no records: expected JSON objects or feed entries`);
  const header = [...keys];
  const toRow = (record: JsonRecord): Row =>
    header.map((key) => (Object.hasOwn(record, key) ? record[key] : undefined));
  return {
    header,
    readRows: () => expandRows(readRecords(), (value) => (isJsonObject(value) ? flatten(value).map(toRow) : [[]])),
  };
}

async function openParquetRows(path: string, flatten: Flatten): Promise<NamedRows> {
  const file = await (await import('./parquet.ts')).openParquet(path);
  const { header, nested } = file;
  const readable = header.flatMap((name, column) => (!nested[column] || READ_NESTED_COLUMN.test(name) ? [column] : []));
  const hasList = header.includes('items') || readable.some((column) => nested[column]);
  if (!hasList) return { header, readRows: (selected = readable) => file.readRows(selected) };
  const toRecord = (row: Row): JsonRecord =>
    Object.fromEntries(readable.map((column) => [header[column], row[column]]));
  async function* readRecords(): AsyncGenerator<Chunk<JsonRecord>> {
    for await (const chunk of file.readRows(readable)) yield { ...chunk, rows: chunk.rows.map(toRecord) };
  }
  return tabulateRecords(path, readRecords, flatten);
}

/** Opens a file as rows. A delimited file gives one grid per delimiter. Format libraries load on first use. */
export async function openSource(
  opened: OpenedFile,
  flatten: Flatten = (record) => [record],
): Promise<NamedRows | { grids: Grid[]; sheets: string[] }> {
  const { path, format, head, options } = opened;
  if (format === 'delimited')
    return { grids: DELIMITERS.map((delimiter) => createDelimitedGrid(opened, delimiter)), sheets: [] };
  if (format === 'json') return tabulateRecords(path, () => readJsonValues(path, head, options), flatten);
  if (format === 'parquet') return openParquetRows(path, flatten);
  if (format === 'xml') {
    const { readFeed } = await import('./xml.ts');
    return tabulateRecords(path, () => readFeed(path, readText(path, options)), flatten);
  }
  const { sheets, readRows } = await (await import('./xlsx.ts')).openWorkbook(path, options);
  const firstRows = (await takeRows(readRows(), 200)).map((row) => row.map((_, column) => getCellText(row, column)));
  return { grids: [{ firstRows, readRows: (skipCount) => skipRows(readRows(), skipCount) }], sheets };
}
