import { InputError, quote } from '../../domain/errors.ts';
import { getCellText } from '../cells.ts';
import { type Format, type OpenedFile, openSource, takeRows } from '../formats/source.ts';
import { FileOptionError, type Remedy } from '../option-error.ts';
import type { SingleFileOptions } from '../options.ts';
import type { Chunk, Row, RowSource } from '../rows.ts';
import { type Binding, ColumnMapper, type Preset, type Schema } from './columns.ts';
import { type DataStart, findDataStart } from './header.ts';
import { describeColumn, listSampleValues } from './table-columns.ts';

/** A file of any format as rows of cells, with its fields mapped to columns. */
export interface Table<Field extends string = string, Platform extends Preset<Field> = Preset<Field>>
  extends RowSource,
    Binding<Field, Platform> {
  format: Format;
  /** Absent when the file has none. */
  header?: string[];
  width: number;
  delimiter?: string;
  sheets: string[];
  /** The first rows of data. */
  sample: Row[];
  /** The first row was taken for a header without being recognized as one. */
  isHeaderUncertain?: boolean;
  /** Columns outside `selected` may be left undefined. */
  chunks: (selected?: number[]) => AsyncGenerator<Chunk>;
  mapper: Omit<ColumnMapper<string>, 'schema' | 'bind'> & {
    schema: Pick<Schema<string>, 'required' | 'positional' | 'hint'>;
  };
  options: SingleFileOptions;
}

const SAMPLE_ROW_COUNT = 1000;
const MAX_LISTED_NAMES = 30;

function listNames(names: string[]): string {
  return names.slice(0, MAX_LISTED_NAMES).map(quote).join(', ') + (names.length > MAX_LISTED_NAMES ? ', ...' : '');
}

function isBlankFrom(row: Row, start: number): boolean {
  for (let column = start; column < row.length; column++) {
    const cell = row[column];
    if (typeof cell !== 'string' || cell.charCodeAt(0) > 32 || cell.trim() !== '') return false;
  }
  return true;
}

function createGridRowTest({ grid: { delimiter }, header, width }: DataStart): (row: Row) => boolean {
  // Concatenated files repeat their header.
  const isHeader = (row: Row): boolean => header?.every((name, column) => name === getCellText(row, column)) ?? false;
  const firstName = header?.[0];
  return (row) => {
    if (isBlankFrom(row, 0) || (row[0] === firstName && isHeader(row))) return false;
    if (delimiter === undefined || (row.length >= width && isBlankFrom(row, width))) return true;
    const fix = row.length > width ? `put any cell that holds ${quote(delimiter)} in quotes` : 'complete it';
    throw new InputError(
      `the row has ${row.length} cell${row.length > 1 ? 's' : ''} where the ${header ? 'header' : 'first row'} has ${width}: ${fix}`,
    );
  };
}

function isDataRecord(row: Row): boolean {
  if (row.length === 0) throw new InputError('this is not a whole JSON object');
  return row.some((cell) => cell !== undefined);
}

/** Opens a table with the best mapping available, which may be incomplete: see `checkMapping`. */
export async function inspectTable<Field extends string, Platform extends Preset<Field>>(
  opened: OpenedFile,
  schema: Schema<Field, Platform>,
): Promise<Table<Field, Platform>> {
  const { path, format, options } = opened;
  const mapper = new ColumnMapper(schema, options.columns);
  const source = await openSource(opened, schema.flatten);
  let body: Pick<Table, 'header' | 'width' | 'delimiter' | 'sheets' | 'isData' | 'chunks' | 'isHeaderUncertain'>;
  if ('grids' in source) {
    const start = findDataStart(source.grids, mapper as ColumnMapper<string>);
    const { grid, header, skipCount, width, isUncertain } = start;
    if (header && skipCount > 1)
      options.notice?.(`${path}: the header is row ${skipCount}; the rows above it are left out`);
    const chunks = (): AsyncGenerator<Chunk> => grid.readRows(skipCount);
    const { delimiter } = grid;
    body = {
      header,
      width,
      delimiter,
      sheets: source.sheets,
      isData: createGridRowTest(start),
      chunks,
      isHeaderUncertain: isUncertain,
    };
  } else {
    body = {
      header: source.header,
      width: source.header.length,
      sheets: [],
      isData: isDataRecord,
      chunks: source.readRows,
    };
  }
  const sample = await takeRows(body.chunks(), SAMPLE_ROW_COUNT, (row) => {
    try {
      return body.isData(row);
    } catch {
      // Malformed rows are reported by the pass. Without a header they may be baskets, which `validateEventTable` detects.
      return body.header === undefined;
    }
  });
  const isBlank = (column: number): boolean => listSampleValues({ sample }, column).length === 0;
  const binding = mapper.bind(body.header ?? mapper.listPositionalNames(body.width), isBlank);
  const describeField = (field: string): string | undefined => {
    const column = binding.columns[field as Field];
    return column === undefined ? undefined : describeColumn(body, column);
  };
  return { ...body, ...binding, path, format, options, mapper, sample, describeField };
}

/** Rejects a table whose required columns are missing or ambiguous, or whose first row may or may not be a header. */
export function checkMapping(table: Table, otherRemedies: Remedy[] = []): void {
  const { path, header, mapper, sheets, isHeaderUncertain } = table;
  const { required, positional, hint } = mapper.schema;
  const isNumbered = mapper.listRequiredColumns().length > 0;
  const missing =
    mapper.describeMissing(table) ??
    (!header && !isNumbered && table.width > positional.length ? 'no header' : undefined);
  const firstRow =
    header ?? Array.from({ length: table.width }, (_, column) => getCellText(table.sample[0] ?? [], column));
  const createPlaceholders = (placeholder: string): Record<string, string> =>
    Object.fromEntries(required.map(([field]) => [field, placeholder]));
  if (missing) {
    const remedies = [
      ...(header ? [mapper.suggest('To name the columns', createPlaceholders('NAME'))] : []),
      ...(!header || isHeaderUncertain
        ? [mapper.suggest('If the first row is data', { ...createPlaceholders('NUMBER'), header: 'no' })]
        : []),
      ...otherRemedies,
    ];
    if (sheets.length > 1) {
      const purpose = `To read another of the sheets ${listNames(sheets)}`;
      remedies.push({ option: table.options.optionNames.sheet, value: 'NAME', purpose, isTemplate: true });
    }
    throw new FileOptionError(`${path} has ${missing}; it begins with ${listNames(firstRow)}`, remedies, { hint });
  }
  if (isHeaderUncertain) {
    throw new FileOptionError(`${path} begins with ${listNames(firstRow)}, which may be a header`, [
      mapper.suggest('If it is', { header: 'yes' }),
      mapper.suggest('If it is data', { header: 'no' }),
    ]);
  }
  const field = header && mapper.findAmbiguousField(header, table);
  if (field) {
    throw new FileOptionError(`${path} has two columns named ${table.describeField(field)}`, [
      mapper.suggest('To choose one', { [field]: 'NUMBER' }),
    ]);
  }
}

/** Opens a table, and throws unless its mapping is complete and unambiguous. */
export async function openTable<Field extends string>(
  opened: OpenedFile,
  schema: Schema<Field>,
): Promise<Table<Field>> {
  const table = await inspectTable(opened, schema);
  checkMapping(table);
  return table;
}

/** Reports the mapping. `others` lists further columns by role, such as `{attributes: ['Year']}`. */
export function reportColumns(table: Table, others: Record<string, string[]> = {}): void {
  const used = Object.keys(table.columns).map((field) => `${field}=${table.describeField(field)}`);
  const taken = new Set([
    ...Object.values(table.columns).map((column) => table.header?.[column ?? -1]),
    ...Object.values(others).flat(),
  ]);
  const unused = table.header?.filter((name) => name !== '' && !taken.has(name)) ?? [];
  const rest = Object.entries({ ...others, 'not used': unused })
    .filter(([, names]) => names.length > 0)
    .map(([role, names]) => `; ${role}: ${listNames(names)}`);
  const kind = table.preset?.name ?? (table.header ? undefined : 'no header');
  table.options.notice?.(`${table.path}${kind ? ` (${kind})` : ''}: columns ${used.join(', ')}${rest.join('')}`);
}
