import { isJsonObject, itemSchema, toItemPatch } from '../../domain/catalog/item.ts';
import { type ConnectionInput, type MergeInput, toConnection, toMerge } from '../../domain/connections.ts';
import { InputError, quote } from '../../domain/errors.ts';
import { erasureSchema } from '../../domain/events/erasure.ts';
import { type EventInput, type EventRules, toEvent } from '../../domain/events/event.ts';
import { type ImpressionInput, toImpression } from '../../domain/events/impression.ts';
import { endedRunSchema } from '../../domain/placements/experiment.ts';
import { omitRevision, type Placement, placementSchema } from '../../domain/placements/placement.ts';
import { resolveSettings } from '../../domain/settings.ts';
import { validate } from '../../domain/validate.ts';
import { checkPlacement } from '../../serving/placements/check-placement.ts';
import { readDelimited } from '../formats/delimited.ts';
import {
  ADDED_EVENT_FIELDS,
  END_KIND,
  EVENT_FIELDS,
  FIELDS,
  FORMAT_1_FIELDS,
  JSON_KINDS,
} from '../formats/export-csv.ts';
import { type JsonRecord, type ListEntry, readJsonLists } from '../formats/json.ts';
import type { OpenedFile } from '../formats/source.ts';
import { detectNewline } from '../formats/text.ts';
import { ReadPass } from '../read-pass.ts';
import type { Chunk } from '../rows.ts';
import { parseJson } from '../values/json.ts';
import { unguard } from '../values/unguard.ts';
import { createEmptyRecords, type Kind, RECORD_KINDS, type Records } from './records.ts';

const NUMERIC_FIELDS = ['rating', 'seconds', 'quantity', 'price', 'sequence'];

const toColumnsPattern = (names: string[]): string => names.map((name) => `\\1"?${name}"?`).join('');
const HEADER_LINE = new RegExp(
  `^"?kind"?(?=([,;\t]))${toColumnsPattern(FORMAT_1_FIELDS)}(${toColumnsPattern(ADDED_EVENT_FIELDS)})?[\r\n]`,
);
const DOCUMENT = new RegExp(`^\\s*\\{\\s*"(${RECORD_KINDS.join('|')})"\\s*:\\s*\\[`);

function parseRow([kind, ...cells]: string[], fields: string[]): ListEntry {
  if (cells.length !== fields.length) return { list: kind.trim(), value: undefined };
  const record: JsonRecord = {};
  for (const [column, field] of fields.entries()) {
    // Under a Windows line end, the last cell ends with a carriage return.
    const text = unguard(column === fields.length - 1 ? cells[column].trim() : cells[column]);
    if (text !== '') record[field] = NUMERIC_FIELDS.includes(field) ? (parseJson(text) ?? text) : text;
  }
  const { entry: json, ...plainFields } = record;
  if (kind === 'impressions') return { list: kind, value: { ...plainFields, items: parseJson(String(json)) } };
  if (!JSON_KINDS.includes(kind)) return { list: kind, value: plainFields };
  const entry = parseJson(String(json));
  return { list: kind, value: isJsonObject(entry) && kind === 'items' ? { ...entry, id: record.item } : entry };
}

/** Whether a file is what `export` writes, as CSV or as one JSON document. */
export function isExport({ head }: OpenedFile): boolean {
  if (!DOCUMENT.test(head)) return HEADER_LINE.test(head);
  // A line of JSON Lines may begin with its items, too.
  const first = parseJson(head.split('\n', 1)[0]);
  return (
    !isJsonObject(first) || Object.keys(first).every((key) => key === 'cursor' || RECORD_KINDS.includes(key as Kind))
  );
}

async function* readEntries({ path, head, options }: OpenedFile): AsyncGenerator<Chunk<ListEntry>> {
  const [, delimiter, addedColumns] = HEADER_LINE.exec(head) ?? [];
  const lists = RECORD_KINDS.map((kind) => `$.${kind}.*`);
  if (!delimiter) return yield* readJsonLists(path, lists, options);
  const fields = addedColumns ? FIELDS : FORMAT_1_FIELDS;
  let isComplete = !addedColumns;
  for await (const chunk of readDelimited(
    path,
    { delimiter, newline: detectNewline(head.slice(0, 100)) },
    1,
    options,
  )) {
    const rows = chunk.rows.map((cells) => parseRow(cells, fields));
    isComplete ||= rows.some(({ list }) => list === END_KIND);
    yield { ...chunk, rows };
  }
  if (!isComplete)
    throw new InputError(`${path} is truncated: an export's last row has the kind "${END_KIND}". Export it again`);
}

function toPlacement(record: JsonRecord): Placement {
  const placement = omitRevision(validate(placementSchema, record, 'placement'));
  checkPlacement(placement);
  return placement;
}

function addRecord(records: Records, kind: Kind, record: JsonRecord, rules: EventRules, now: number): void {
  if (kind === 'events') {
    const unknown = Object.keys(record).find((field) => !EVENT_FIELDS.includes(field));
    if (unknown) throw new InputError(`an event has no field ${quote(unknown)}: use ${EVENT_FIELDS.join(', ')}`);
    records.events.push(toEvent(record as unknown as EventInput, rules, now));
  } else if (kind === 'items') records.items.push(toItemPatch(validate(itemSchema, record, 'item')));
  else if (kind === 'connections') records.connections.push(toConnection(record as unknown as ConnectionInput));
  else if (kind === 'impressions') records.impressions.push(toImpression(record as unknown as ImpressionInput, now));
  else if (kind === 'placements') records.placements.push(toPlacement(record));
  else if (kind === 'endedRuns') records.endedRuns.push(validate(endedRunSchema, record, 'run'));
  else if (kind === 'erasures') records.erasures.push(validate(erasureSchema, record, 'erasure'));
  else records.merges.push(toMerge(record as unknown as MergeInput));
}

/** Reads an export exactly as it was written. Records of other kinds than `kinds` are skipped. */
export async function* readExport(
  opened: OpenedFile,
  kinds: readonly Kind[],
  rules: EventRules,
): AsyncGenerator<Records> {
  const { path, head, options } = opened;
  options.notice?.(`${path} (alsoliked export): ${kinds.join(', ')}`);
  const isData = ({ list, value }: ListEntry): boolean => {
    if (list === '' || list === END_KIND) return false;
    if (!RECORD_KINDS.includes(list as Kind))
      throw new InputError(`kind must be one of ${RECORD_KINDS.join(', ')}`, 'kind');
    if (!isJsonObject(value)) throw new InputError('the record is not whole');
    return kinds.includes(list as Kind);
  };
  const describeField = (field: string): string | undefined =>
    ['kind', ...FIELDS].includes(field) && !DOCUMENT.test(head) ? quote(field) : undefined;
  const pass = new ReadPass({ path, chunks: () => readEntries(opened), isData, describeField }, options);
  const now = Date.now();
  let records = createEmptyRecords();
  for await (const rows of pass.run(({ list, value }) =>
    addRecord(records, list as Kind, value as JsonRecord, rules, now),
  )) {
    const recordCount = RECORD_KINDS.reduce((sum, kind) => sum + records[kind].length, 0);
    yield { ...records, rows, leftOutRows: rows - recordCount };
    records = createEmptyRecords();
  }
}

/** Reads all of an export's items or connections into memory. */
export async function readExportList<List extends 'items' | 'connections'>(
  opened: OpenedFile,
  list: List,
): Promise<Records[List]> {
  const parts: Records[List][] = [];
  for await (const records of readExport(opened, [list], resolveSettings())) parts.push(records[list]);
  return parts.flat() as Records[List];
}
