import type { ItemPatch } from '../../domain/catalog/item.ts';
import type { EventRules } from '../../domain/events/event.ts';
import type { JsonRecord } from '../formats/json.ts';
import { checkColumnCount } from '../limits.ts';
import { ColumnMapper, type Preset, type Schema } from '../mapping/columns.ts';
import type { Table } from '../mapping/table.ts';
import type { ReadOptions } from '../options.ts';
import { ReadPass } from '../read-pass.ts';
import { EventRowReader } from './event-rows.ts';
import { EVENT_SCHEMA } from './event-schema.ts';
import { ItemRowReader } from './item-rows.ts';
import { ITEM_SCHEMA } from './item-schema.ts';
import { mergeEntry } from './merge-entry.ts';
import { createEmptyRecords, type Records } from './records.ts';
import { createVariantLinker } from './variants.ts';

// These readers apply the presets to records in memory. They must import no file format, since a function bundles them.

/** With these no cell is ambiguous, so no row needs a second pass. Unknown event types are normal in a live stream. */
const READ_OPTIONS: ReadOptions = { decimalMark: 'point', dateOrder: 'ymd', eventTypes: '*=ignore' };
const SOURCE_NAME = 'The payload';

/** Creates a table whose columns are the keys of `records`, and whose sample is all of its rows. */
function createTable<Field extends string, Platform extends Preset<Field>>(
  records: JsonRecord[],
  schema: Schema<Field, Platform>,
): Table<Field, Platform> {
  const header = [...new Set(records.flatMap(Object.keys))];
  checkColumnCount(SOURCE_NAME, header.length);
  const rows = records.map((record) => header.map((key) => (Object.hasOwn(record, key) ? record[key] : undefined)));
  const mapper = new ColumnMapper(schema, undefined);
  return {
    ...mapper.bind(header),
    path: SOURCE_NAME,
    format: 'json',
    header,
    width: header.length,
    sheets: [],
    sample: rows,
    mapper,
    options: { ...READ_OPTIONS, optionNames: schema.optionNames },
    isData: () => true,
    describeField: () => undefined,
    async *chunks() {
      yield { rows, locate: (index) => `record ${index}` };
    },
  };
}

/** Reads `records` as the rows of an events file with the same column names would be read. */
export function readEventRecords(records: JsonRecord[], rules: EventRules): Records {
  const table = createTable(
    records.flatMap((record) => EVENT_SCHEMA.flatten?.(record) ?? [record]),
    EVENT_SCHEMA,
  );
  const reader = new EventRowReader(table, rules, new ReadPass(table, table.options));
  const result = createEmptyRecords();
  for (const row of table.sample) reader.readRow(row, result);
  return result;
}

/** Reads `records` as the rows of a catalog file with the same column names would be read. */
export function readItemRecords(records: JsonRecord[]): ItemPatch[] {
  const table = createTable(records, ITEM_SCHEMA);
  const pass = new ReadPass(table, table.options);
  const reader = new ItemRowReader(table, pass);
  const linkVariants = createVariantLinker(table, pass);
  const items = new Map<string, ItemPatch>();
  for (const row of table.sample) {
    const item = reader.readRow(row);
    for (const entry of item ? linkVariants(item, row) : []) {
      const patch = mergeEntry(items.get(String(entry.id)), entry);
      items.set(patch.id, patch);
    }
  }
  return [...items.values()];
}
