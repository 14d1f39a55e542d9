import { isJsonObject } from '../../domain/catalog/item.ts';
import type { JsonRecord } from '../formats/json.ts';
import type { Schema } from '../mapping/columns.ts';
import { EVENT_COLUMN_KEYS, type EventField } from '../mapping/event-fields.ts';
import type { Table } from '../mapping/table.ts';
import { OPTION_NAMES } from '../options.ts';
import { EVENT_PRESETS, type EventPreset } from '../presets/events.ts';

/** A table whose columns are mapped to event fields. */
export type EventTable = Table<EventField, EventPreset>;

/** GA4 and Segment nest an event's details and list its items. Gives one flat record per item. */
function flattenEvent(record: JsonRecord): JsonRecord[] {
  const { ecommerce, properties, items } = record;
  if (!ecommerce && !properties && !items) return [record];
  const addFields = (flat: JsonRecord, parent: string, details: unknown): JsonRecord => {
    if (isJsonObject(details)) for (const key in details) flat[`${parent}.${key}`] = details[key];
    return flat;
  };
  const flat = addFields(addFields({ ...record }, 'ecommerce', ecommerce), 'properties', properties);
  const list = items ?? flat['properties.products'];
  const lines = Array.isArray(list) ? list.filter(isJsonObject) : [];
  // Segment's listed products share their columns with the product of a single-product event.
  return lines.length === 0
    ? [flat]
    : lines.map((line) => addFields({ ...flat }, items ? 'items' : 'properties', line));
}

/** The schema of an events file. */
export const EVENT_SCHEMA: Schema<EventField, EventPreset> = {
  optionNames: OPTION_NAMES.events,
  names: EVENT_COLUMN_KEYS,
  aliases: { time: 'at', timestamp: 'at', date: 'at', basket: 'order' },
  required: [
    ['user', 'visitor', 'order'],
    ['item', 'lines'],
  ],
  positional: ['user', 'item', 'rating', 'at'],
  avoidBlank: ['item', 'at'],
  hint: 'A catalog is given as --items, and who follows whom as --connections',
  presets: EVENT_PRESETS,
  flatten: flattenEvent,
};
