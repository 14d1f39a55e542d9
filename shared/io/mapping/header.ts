import type { Grid } from '../formats/source.ts';
import { MAX_HEADER_ROW } from '../limits.ts';
import { type ColumnMapper, toColumnKey } from './columns.ts';

/** Generic column names that identify a header without identifying a field. */
const HEADER_WORDS = new Set(
  'id key code ref reference name label slug group kind class thing shopper guest viewer reader listener artist who what when'.split(
    ' ',
  ),
);

/** Where a grid's data starts. */
export interface DataStart {
  grid: Grid;
  header?: string[];
  /** Rows above the data, including the header. */
  skipCount: number;
  width: number;
  /** The first row looks like a header but is not known to be one. */
  isUncertain?: boolean;
}

function getFilledWidth(row: string[]): number {
  return row.findLastIndex((cell) => cell.trim() !== '') + 1;
}

function isPreamble(row: string[]): boolean {
  return getFilledWidth(row) === 0 || /^(# |sep=)/.test(row[0]);
}

function getMedianWidth({ firstRows }: Grid): number {
  const rows = firstRows.slice(0, MAX_HEADER_ROW).filter((row) => !isPreamble(row));
  return rows.map((row) => row.length).sort((a, b) => a - b)[rows.length >> 1] ?? 0;
}

/** Whether `first` differs from the rows below it as a header does: words above numbers, other letter case, or generic names. */
function looksLikeHeader(first: string[], below: string[][]): boolean {
  const hasDigit = (cell: string): boolean => /[\d@]/.test(cell);
  const isCapitalized = (cell: string): boolean => /^\p{Lu}/u.test(cell);
  const columns = first
    .map((name, column) => ({ name: name.trim(), values: below.map((row) => row[column]?.trim()).filter(Boolean) }))
    .filter(({ name, values }) => name !== '' && values.length > 0);
  if (columns.length === 0 || columns.some(({ name, values }) => values.includes(name))) return false;
  const isAboveNumbers = ({ name, values }: (typeof columns)[number]): boolean =>
    !hasDigit(name) && values.every(hasDigit);
  if (columns.some(({ name }) => /^[\d.,-]+$/.test(name))) return false;
  if (columns.slice(0, 2).some(isAboveNumbers)) return true;
  if (columns.some(({ name }) => hasDigit(name))) return false;
  return (
    columns.some(isAboveNumbers) ||
    columns.some(({ name }) => HEADER_WORDS.has(toColumnKey(name))) ||
    (columns.length > 1 && columns.some(({ name, values }) => isCapitalized(name) && !values.some(isCapitalized))) ||
    columns.every(({ values }) => new Set(values).size <= values.length / 2)
  );
}

/** The row, in any of the grids, that names the most fields. */
function findNamedHeader(grids: Grid[], mapper: ColumnMapper<string>): DataStart | undefined {
  const required = mapper.listRequiredColumns();
  const isNamedByOption = required.some((column) => !/^\d+$/.test(column));
  let best: DataStart | undefined;
  let bestScore = 0;
  for (const grid of grids) {
    const rows = grid.firstRows;
    for (const [index, row] of rows.slice(0, MAX_HEADER_ROW).entries()) {
      const header = row.map((cell) => cell.trim());
      const binding = mapper.bind(header);
      if (mapper.describeMissing(binding) || !(isNamedByOption || mapper.hasKnownName(header) || binding.preset))
        continue;
      const width = getFilledWidth(header);
      const fieldCount = Object.keys(binding.columns).length;
      // One known name, such as "book", may be a value in a row of data.
      const isWeakMatch = !isNamedByOption && (fieldCount === 1 || required.length > 0);
      const isData =
        header.some((cell) => /^\d+$/.test(cell)) ||
        rows.slice(0, index).some((above) => !isPreamble(above) && getFilledWidth(above) >= width);
      if (isWeakMatch && isData && !(width === 1 && looksLikeHeader(header, rows.slice(index + 1)))) continue;
      const score = fieldCount + (width > 1 ? 0.5 : 0);
      if (score > bestScore) [best, bestScore] = [{ grid, header, skipCount: index + 1, width }, score];
    }
  }
  return best;
}

/** Commas are also decimal marks and occur in titles, so any other delimiter that fits takes precedence, except the space. */
export function selectGrid(grids: Grid[], splitsAtSpaces: boolean): Grid {
  const rank = ({ delimiter }: Grid): number => (delimiter === ' ' ? 2 : delimiter === ',' ? 1 : 0);
  const fits = (grid: Grid): boolean => {
    const hasFirstCell = grid.firstRows.some((row) => row.length > 1 && !row[0].includes(','));
    return (
      getMedianWidth(grid) > 1 && (grid.delimiter !== ' ' || splitsAtSpaces) && (grid.delimiter === ',' || hasFirstCell)
    );
  };
  return grids.toSorted((a, b) => rank(a) - rank(b)).find(fits) ?? grids[0];
}

/** Determines the delimiter and the header row from the start of a file. */
export function findDataStart(grids: Grid[], mapper: ColumnMapper<string>): DataStart {
  const { required, positional } = mapper.schema;
  const grid = selectGrid(grids, required.length > 1);
  const candidates = grids.filter((other) => other.delimiter !== ' ' || other === grid);
  const named = mapper.hasHeader === false ? undefined : findNamedHeader(candidates, mapper);
  if (named) return named;

  const start = Math.max(
    0,
    grid.firstRows.findIndex((row) => !isPreamble(row)),
  );
  // A title above an unrecognized header is a single cell.
  const titled = grid.firstRows.findIndex((row, index) => index >= start && getFilledWidth(row) > 1);
  const isTitled =
    titled > start && mapper.hasHeader !== false && (mapper.hasHeader || mapper.hasKnownName(grid.firstRows[titled]));
  const skipCount = isTitled ? titled : start;
  const [first = [], ...below] = grid.firstRows.slice(skipCount);
  const isUncertain =
    mapper.hasHeader === undefined &&
    (mapper.hasKnownName(first.slice(0, /\d/.test(first[0]) ? 0 : undefined)) || looksLikeHeader(first, below));
  if (mapper.hasHeader || isUncertain) {
    return {
      grid,
      header: first.map((cell) => cell.trim()),
      skipCount: skipCount + 1,
      width: getFilledWidth(first),
      isUncertain,
    };
  }
  // A worksheet's rows end at their last filled cell.
  const cellCount = grid.delimiter ? first.length : Math.max(first.length, ...below.map((row) => row.length));
  return { grid, skipCount, width: Math.max(getFilledWidth(first), Math.min(cellCount, positional.length)) };
}
