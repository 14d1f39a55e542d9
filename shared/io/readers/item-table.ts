import type { OpenedFile } from '../formats/source.ts';
import type { ItemField } from '../mapping/item-fields.ts';
import { inspectTable } from '../mapping/table.ts';
import { listSampleValues } from '../mapping/table-columns.ts';
import { parseFlag, parseListingState } from '../values/item-cells.ts';
import { isTimeLike } from '../values/times.ts';
import { ITEM_SCHEMA, type ItemTable, isEventTable } from './item-schema.ts';

/** Opens a catalog. Fields with ambiguous names, such as a film's "status", are mapped only if their values fit. */
export async function inspectItemTable(opened: OpenedFile): Promise<ItemTable> {
  const table = await inspectTable(opened, ITEM_SCHEMA);
  const { columns, mapper, preset, header } = table;
  if (preset || !header) return table;
  const isEvents = isEventTable(table);
  const tests: [ItemField, (value: string) => boolean][] = [
    ['status', (value) => /^([01]|true|false)$/i.test(value) || parseListingState(value) !== undefined],
    ['published', (value) => !isTimeLike(value)],
    ['visible', (value) => parseFlag(value) !== undefined],
    ['stock', (value) => parseFlag(value) !== undefined],
    ['createdAt', (value) => isTimeLike(value) || /^(\d{5}([.,]\d+)?|0|\d{9})$/.test(value)],
  ];
  for (const [field, fits] of tests) {
    const values = listSampleValues(table, columns[field]);
    const minCount = field === 'status' ? 1 : values.length / 2;
    if (!mapper.isGiven(field) && (isEvents || values.filter(fits).length < minCount)) delete columns[field];
  }
  if (isEvents) return table;
  // Values such as "draft" and "sold out" identify their column under any name.
  const mapped = Object.values(columns);
  const free = (['status', 'available', 'published'] as const).filter(
    (field) => columns[field] === undefined && !mapper.isGiven(field),
  );
  for (const column of header.keys()) {
    const states = mapped.includes(column) ? [] : listSampleValues(table, column).map(parseListingState);
    const field =
      states.includes(false) && !states.includes(undefined) && !mapper.isGiven('status') ? free.shift() : undefined;
    if (field) columns[field] = column;
  }
  return table;
}
