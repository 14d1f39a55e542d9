import { InputError } from '../../domain/errors.ts';
import { hashText } from '../../math/hash.ts';
import { getCellText } from '../cells.ts';
import { type OpenedFile, openSource } from '../formats/source.ts';
import { ColumnMapper } from '../mapping/columns.ts';
import { selectGrid } from '../mapping/header.ts';
import { type Chunk, expandRows } from '../rows.ts';
import { EVENT_SCHEMA, type EventTable } from './event-schema.ts';

const ITEM_HEADING = /^(item|product)[ _]?\d+$/i;

/** Opens a file in which each row lists the items of one order, as a table of order and item. */
export async function openBasketTable(opened: OpenedFile): Promise<EventTable> {
  const { path, format, options } = opened;
  const source = await openSource(opened);
  if (!('grids' in source))
    throw new InputError(`${path} is ${format}: one basket per row requires delimited text or .xlsx`);
  // Most baskets may hold one item, so any row that splits decides the delimiter.
  const splitting = source.grids.filter(({ firstRows }) => firstRows.some((row) => row.length > 1));
  const grid = selectGrid(splitting.length > 0 ? splitting : source.grids, splitting.length === 1);
  const first = (grid.firstRows[0] ?? []).map((cell) => cell.trim());
  const start = first.findIndex((cell) => ITEM_HEADING.test(cell));
  const hasHeader =
    start >= 0 &&
    first.length > 2 &&
    first.slice(start).every((cell, index) => ITEM_HEADING.test(cell) && Number(/\d+/.exec(cell)) === index + 1) &&
    !grid.firstRows
      .slice(1)
      .flat()
      .some((cell) => ITEM_HEADING.test(cell.trim()));
  const chunks = (): AsyncGenerator<Chunk> => {
    let rowNumber = 0;
    return expandRows(grid.readRows(hasHeader ? 1 : 0), (row) => {
      const items = row
        .map((_, column) => getCellText(row, column))
        .slice(hasHeader ? start : 0)
        .filter(Boolean);
      // The hash keeps apart the baskets that two files have on the same row.
      const order = `basket-${++rowNumber}-${(hashText(items.join('\n')) >>> 0).toString(36)}`;
      return items.length === 0 ? [[]] : items.map((item) => [order, item]);
    });
  };
  return {
    path,
    format,
    options,
    chunks,
    width: 2,
    sheets: source.sheets,
    sample: [],
    columns: { order: 0, item: 1 },
    mapper: new ColumnMapper(EVENT_SCHEMA, undefined),
    isData: (row) => row.length > 0,
    describeField: () => undefined,
  };
}
