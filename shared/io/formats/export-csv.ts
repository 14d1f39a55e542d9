import type { Kind } from '../readers/records.ts';
import type { JsonRecord } from './json.ts';
import { formatCell, NEEDS_GUARD_TO_RETURN, toCsv } from './spreadsheet.ts';

// The columns and the writer of a CSV export. readers/export-format.ts reads it.

const FORMAT_1_EVENT_FIELDS = ['user', 'item', 'type', 'rating', 'seconds', 'quantity', 'order', 'at', 'via'];
export const ADDED_EVENT_FIELDS = ['price', 'recommendationId', 'sequence'];
export const EVENT_FIELDS = [...FORMAT_1_EVENT_FIELDS, ...ADDED_EVENT_FIELDS];
export const FORMAT_1_FIELDS = [...FORMAT_1_EVENT_FIELDS, 'friend', 'from', 'into', 'entry'];
export const FIELDS = [...FORMAT_1_FIELDS, ...ADDED_EVENT_FIELDS];
/** The `kind` of the last row of a CSV export. Format 1 has no such row, and is told apart by its header. */
export const END_KIND = 'end';

/** The first line of a CSV export. */
export const EXPORT_HEADER = toCsv([['kind', ...FIELDS]]);
/** The last line of a CSV export, whose absence indicates truncation. */
export const EXPORT_TRAILER = toCsv([[END_KIND, ...FIELDS.map(() => undefined)]]);
/** For files of events that other systems read too, which need no trailer. */
export const FORMAT_1_HEADER = toCsv([['kind', ...FORMAT_1_FIELDS]]);

/** The kinds whose fields go in the `entry` cell, as JSON. An impression has its items there. */
export const JSON_KINDS = ['items', 'erasures', 'placements', 'endedRuns'];

function toCells(kind: Kind, record: JsonRecord): JsonRecord {
  if (kind === 'impressions') return { ...record, entry: JSON.stringify(record.items) };
  if (!JSON_KINDS.includes(kind)) return record;
  if (kind !== 'items') return { entry: JSON.stringify(record) };
  const { id, ...entry } = record;
  return { item: id, entry: JSON.stringify(entry) };
}

/** Formats records as lines of a CSV export, under `EXPORT_HEADER` or else under `FORMAT_1_HEADER`. */
export function toExportLines(kind: Kind, records: object[], format: 1 | 2 = 2): string {
  const fields = format === 1 ? FORMAT_1_FIELDS : FIELDS;
  const columnByField = new Map(fields.map((field, index) => [field, index]));
  // Most cells are empty or repeat the previous line's, so each column remembers its last value and that value's text.
  const lastValues: unknown[] = fields.map(() => undefined);
  const lastTexts = fields.map(() => '');
  let lines = '';
  for (const record of records) {
    const cells = toCells(kind, record as JsonRecord);
    const texts = fields.map(() => '');
    for (const field in cells) {
      const column = columnByField.get(field);
      if (column === undefined) continue;
      const value = cells[field] as string | number | undefined;
      if (value !== lastValues[column]) {
        lastValues[column] = value;
        lastTexts[column] = formatCell(value, NEEDS_GUARD_TO_RETURN);
      }
      texts[column] = lastTexts[column];
    }
    lines += `${kind},${texts.join(',')}\n`;
  }
  return lines;
}
