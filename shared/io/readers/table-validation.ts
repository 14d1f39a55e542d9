import { InputError } from '../../domain/errors.ts';
import { resolveSettings } from '../../domain/settings.ts';
import { getCellText } from '../cells.ts';
import { toColumnKey } from '../mapping/columns.ts';
import type { EventField } from '../mapping/event-fields.ts';
import type { ItemField } from '../mapping/item-fields.ts';
import { checkMapping, type Table } from '../mapping/table.ts';
import { describeColumn, listSampleValues } from '../mapping/table-columns.ts';
import { FileOptionError, type Remedy } from '../option-error.ts';
import { parseOrderStatus, TypeMap } from '../values/event-types.ts';
import { parseFlag } from '../values/item-cells.ts';
import { isTimeLike } from '../values/times.ts';
import type { EventTable } from './event-schema.ts';
import { type ItemTable, isEventTable } from './item-schema.ts';

/** Recognizes an unmapped column whose loss would change the result. */
interface Detector<Field extends string> {
  /** The column is no concern once the first of these is given in the option, or any of them is mapped. */
  fields: Field[];
  content: string;
  /** The result without the column. */
  otherwise: string;
  /** `values` are the column's distinct sampled values. */
  matches: (key: string, values: string[]) => boolean;
}

const RATING_VALUE = /^(\d([.,]\d0?)?|10([.,]00?)?)$/;
const RATING_KEY = /star(?!t)|rating|rated|score|review|grade/;
const AGGREGATE_KEY = /avg|average|mean|count|number|total/;
const ID_KEY = /(id|no|number|code|phone|sku|ean|upc|isbn|gtin)$/;
const OTHER_NUMBER_KEY = /(index|row|count|plays|views|clicks|price|amount|total|position|rank|day|month|hour)$/;
const STOCK_KEY =
  /stock(?!code|able|alert)|inventor|lager|bestand|vorrat|voorraad|existencia|estoque|giacenza|onhand|soldout/;
const VISIBILITY_KEY =
  /visib|publi(sh(?!er)|c$|cad|e$)|sichtbar|veroffentl|zichtbaar|draft|archiv|hid(e|den)|activ|aktiv|enabled|disabled|deleted|availab|verfugbar|disponib|online$|status$/;
const THRESHOLD_KEY = /low|min|max|threshold|alert|useconfig|reorder|date|year/;
const BASKETS: Remedy = { option: 'baskets', value: true, purpose: 'If each row lists the items of one order' };

function checkUnmappedColumns<Field extends string>(table: Table<Field>, detectors: Detector<Field>[]): void {
  const { header, mapper, columns } = table;
  const mapped = Object.values(columns);
  const pendingDetectors = detectors.filter(
    ({ fields }) => !mapper.isGiven(fields[0]) && fields.every((field) => columns[field] === undefined),
  );
  for (let column = 0; column < table.width && pendingDetectors.length > 0; column++) {
    // A blank heading marks a data frame's index.
    if (mapped.includes(column) || header?.[column] === '') continue;
    const values = [...new Set(listSampleValues(table, column))];
    const found =
      values.length > 0 && pendingDetectors.find(({ matches }) => matches(toColumnKey(header?.[column] ?? ''), values));
    if (!found) continue;
    const { fields, content, otherwise } = found;
    const name = header?.[column];
    const reference = name && !/^\d+$|=/.test(name) ? name : String(column + 1);
    const remedies = [mapper.suggest('If it does', { [fields[0]]: reference })];
    if (fields[0] === 'visible')
      remedies.splice(
        0,
        1,
        mapper.suggest('If yes or 1 means listed', { visible: reference }),
        mapper.suggest('If it means hidden', { hidden: reference }),
      );
    throw new FileOptionError(`${table.path}: the column ${describeColumn(table, column)} may hold ${content}`, [
      ...remedies,
      mapper.suggest(otherwise, { [fields[0]]: '' }),
    ]);
  }
}

function listEventDetectors(table: EventTable): Detector<EventField>[] {
  const { type, order, quantity } = table.columns;
  const isAllLikes = (type ?? order ?? quantity) === undefined;
  const types = new TypeMap({ ...table, options: { ...table.options, eventTypes: undefined } }, resolveSettings());
  const isOtherNumber = (key: string): boolean => ID_KEY.test(key) || OTHER_NUMBER_KEY.test(key);
  return [
    {
      fields: ['at'],
      content: 'the times of the events',
      otherwise: 'To read the events as undated',
      matches: (key, values) => !ID_KEY.test(key) && values.filter(isTimeLike).length >= 0.9 * values.length,
    },
    {
      fields: ['rating'],
      content: 'ratings',
      otherwise: isAllLikes ? 'To read every row as a like' : 'To read the rows without ratings',
      matches: (key, values) =>
        RATING_KEY.test(key) && !AGGREGATE_KEY.test(key) && !ID_KEY.test(key)
          ? values.every((value) => /^-?\d{1,3}([.,]\d+)?(\s*(\/|out of|stars?).*)?$/.test(value))
          : isAllLikes && !isOtherNumber(key) && values.length > 1 && values.every((value) => RATING_VALUE.test(value)),
    },
    {
      fields: ['type'],
      content: 'event types',
      otherwise: 'To read all rows as one type',
      matches: (_, values) =>
        !table.preset &&
        values.length < 20 &&
        values.filter((value) => types.resolve(value)).length > Math.max(1, values.length / 2),
    },
    {
      fields: ['status', 'lineStatus'],
      content: 'order statuses',
      otherwise: 'To count cancelled orders as purchases',
      matches: (_, values) => values.length < 20 && values.some((value) => parseOrderStatus(value) === 'cancelled'),
    },
  ];
}

/** Whether a file with no header has rows of varying length, or text where ratings belong. */
function looksLikeBaskets({ sample, columns, mapper }: EventTable): boolean {
  if (mapper.listRequiredColumns().length > 0) return false;
  const widths = new Set(sample.map((row) => row.findLastIndex((_, column) => getCellText(row, column) !== '') + 1));
  const ratings = listSampleValues({ sample }, columns.rating);
  const hasTextRatings = ratings.length > 0 && ratings.every((value) => /\p{L}/u.test(value) && !isTimeLike(value));
  return hasTextRatings || (widths.size > 2 && (widths.has(1) || Math.max(...widths) > 4));
}

/** Rejects an events table that would be misread, with the options that resolve it. */
export function validateEventTable(table: EventTable): void {
  const { path, header, mapper } = table;
  if (!header && looksLikeBaskets(table)) {
    throw new FileOptionError(`${path} has no header, and its rows are not user, item, rating and time`, [
      BASKETS,
      mapper.suggest('Otherwise', { user: 'NUMBER', item: 'NUMBER' }),
    ]);
  }
  checkMapping(table, table.format === 'delimited' || table.format === 'xlsx' ? [BASKETS] : []);
  checkUnmappedColumns(table, listEventDetectors(table));
}

/** Rejects a catalog table that would be misread. */
export function validateItemTable(table: ItemTable): void {
  const { path, header, columns, preset, sample } = table;
  checkMapping(table);
  if (preset) return;
  const ids = listSampleValues(table, columns.id);
  if (!header && ids.some((id) => /^<\/?[a-z!].*>/i.test(id)))
    throw new InputError(`${path} holds markup: expected a catalog`);
  const titledIds = new Set(sample.map((row) => `${getCellText(row, columns.id)}\n${getCellText(row, columns.title)}`));
  const describesItems = header
    ? !isEventTable(table) || Object.keys(columns).some((field) => !['id', 'price', 'createdAt'].includes(field))
    : new Set(ids).size >= 0.8 * titledIds.size;
  if (!describesItems)
    throw new InputError(`${path} holds events and describes no items: expected a catalog, or order lines with titles`);
  if (isEventTable(table)) return;

  const isFlagColumn = (key: string, values: string[]): boolean =>
    !THRESHOLD_KEY.test(key) && values.every((value) => parseFlag(value) !== undefined);
  const isBinary = (values: string[]): boolean => values.every((value) => !/^\d/.test(value) || /^[012]$/.test(value));
  // WooCommerce translates its headings but not its product types, so any of its flag columns may be one of these two.
  const isTranslatedExport =
    table.header?.some((_, column) => {
      const values = listSampleValues(table, column);
      return (
        values.length > 0 && values.every((value) => /^(simple|variable|variation|grouped|external)(,|$)/.test(value))
      );
    }) &&
    table.header.some((_, column) =>
      listSampleValues(table, column).some((value) => /^(visible|taxable)$/.test(value)),
    );
  if (isTranslatedExport && !(table.mapper.isGiven('published') && table.mapper.isGiven('available'))) {
    throw new FileOptionError(`${path} is a WooCommerce export with headings in an unknown language`, [
      table.mapper.suggest('To name its columns', {
        id: 'NAME',
        title: 'NAME',
        published: 'NAME',
        available: 'NAME',
        parent: 'NAME',
      }),
    ]);
  }
  const detectors: Detector<ItemField>[] = [
    {
      fields: ['stock', 'available'],
      content: 'stock levels, where 0 or no means sold out',
      otherwise: 'To keep it only as an attribute',
      matches: (key, values) => STOCK_KEY.test(key) && isFlagColumn(key, values),
    },
    {
      fields: ['visible'],
      content: 'whether an item is listed',
      otherwise: 'To keep it only as an attribute',
      matches: (key, values) => VISIBILITY_KEY.test(key) && isFlagColumn(key, values) && isBinary(values),
    },
  ];
  checkUnmappedColumns(table, detectors);
}
