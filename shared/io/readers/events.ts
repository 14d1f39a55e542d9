import { type EventLog, EventLogBuilder } from '../../dataset/event-log.ts';
import { resolveEventLog } from '../../dataset/resolve-event-log.ts';
import type { Merge } from '../../domain/connections.ts';
import type { Cancellation } from '../../domain/events/cancellation.ts';
import type { Event, EventRules } from '../../domain/events/event.ts';
import { resolveSettings, type Settings, type SettingsInput } from '../../domain/settings.ts';
import { openFile } from '../formats/source.ts';
import { reportColumns } from '../mapping/table.ts';
import type { ReadOptions } from '../options.ts';
import { ReadPass } from '../read-pass.ts';
import type { Row } from '../rows.ts';
import { EventRowReader } from './event-rows.ts';
import { EVENT_SCHEMA } from './event-schema.ts';
import { inspectEventTable } from './event-table.ts';
import { isExport, readExport } from './export-format.ts';
import { unpackOrderLines } from './order-lines.ts';
import { ANY_SCALE, inferRatingScale, RatingValidator } from './rating-validation.ts';
import { createEmptyRecords, RECORD_KINDS, type Records } from './records.ts';
import { validateEventTable } from './table-validation.ts';

/** Streams a file's events, merges and cancellations, and the other records of an export. It can reject at the very end. */
export async function* streamRecords(path: string, rules: EventRules, options: ReadOptions): AsyncGenerator<Records> {
  const opened = await openFile(path, options, EVENT_SCHEMA.optionNames);
  if (isExport(opened)) return yield* readExport(opened, RECORD_KINDS, rules);
  const inspected = await inspectEventTable(opened);
  validateEventTable(inspected);
  if (!options.baskets) reportColumns(inspected);
  const table = unpackOrderLines(inspected);
  const pass = new ReadPass({ ...table, chunks: () => table.chunks(Object.values(table.columns)) }, options);
  const reader = new EventRowReader(table, rules, pass);
  const ratings = new RatingValidator();
  let records = createEmptyRecords();
  // A row can give two events, a purchase and its refund, so rows are counted separately.
  let keptRowCount = 0;
  const readRow = (row: Row): void => {
    const eventCount = records.events.length;
    reader.readRow(row, records);
    if (records.events.length > eventCount) keptRowCount++;
  };
  for await (const rows of pass.run(readRow)) {
    ratings.addEvents(records.events);
    yield { ...records, rows, leftOutRows: rows - keptRowCount };
    records = createEmptyRecords();
    keptRowCount = 0;
  }
  ratings.checkRatings(table, rules);
}

/** Streams a file's events in batches, in constant memory. */
export async function* streamEvents(path: string, rules: EventRules, options: ReadOptions): AsyncGenerator<Event[]> {
  for await (const { events } of streamRecords(path, rules, options)) yield events;
}

function getRange(ratings: Float64Array): [number, number] {
  let lowest = Number.POSITIVE_INFINITY;
  let highest = Number.NEGATIVE_INFINITY;
  for (let row = 0; row < ratings.length; row++) {
    if (ratings[row] < lowest) lowest = ratings[row];
    if (ratings[row] > highest) highest = ratings[row];
  }
  return [lowest, highest];
}

/** Reads all of a file's events with integer ids, and resolves the settings with a rating scale that contains them. */
export async function readEventLog(
  path: string,
  given: SettingsInput,
  options: ReadOptions,
): Promise<{ log: EventLog; settings: Settings; rows: number }> {
  const rules = resolveSettings({ ...given, ratingScale: given.ratingScale ?? ANY_SCALE });
  const builder = new EventLogBuilder();
  const merges: Merge[] = [];
  const cancellations: Cancellation[] = [];
  let rows = 0;
  for await (const records of streamRecords(path, rules, options)) {
    for (const event of records.events) builder.add(event);
    for (const merge of records.merges) merges.push(merge);
    for (const cancellation of records.cancellations) cancellations.push(cancellation);
    rows += records.rows;
  }
  const log = resolveEventLog(builder.finish(), { merges, cancellations });
  if (given.ratingScale || !log.rating) return { log, settings: resolveSettings(given), rows };
  const ratingScale = inferRatingScale(...getRange(log.rating));
  options.notice?.(`${path}: ratings are read on a scale of ${ratingScale.join(' to ')} (--rating-scale sets another)`);
  return { log, settings: resolveSettings({ ...given, ratingScale }), rows };
}
