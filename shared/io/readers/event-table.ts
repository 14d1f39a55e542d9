import type { OpenedFile } from '../formats/source.ts';
import { inspectTable } from '../mapping/table.ts';
import { listSampleValues } from '../mapping/table-columns.ts';
import { isTimeLike } from '../values/times.ts';
import { openBasketTable } from './baskets.ts';
import { EVENT_SCHEMA, type EventTable } from './event-schema.ts';

/** Opens an events file with the best mapping available, before `validateEventTable`. */
export async function inspectEventTable(opened: OpenedFile): Promise<EventTable> {
  if (opened.options.baskets) return openBasketTable(opened);
  const table = await inspectTable(opened, EVENT_SCHEMA);
  const { columns, header, mapper } = table;
  // With no header, a third column of times is not a rating.
  if (!header && columns.at === undefined && !mapper.isGiven('rating') && !mapper.isGiven('at')) {
    const values = listSampleValues(table, columns.rating);
    if (values.length > 0 && values.every((value) => /^\d{9}/.test(value) || isTimeLike(value))) {
      columns.at = columns.rating;
      delete columns.rating;
    }
  }
  return table;
}
