import { isJsonObject } from '../../domain/catalog/item.ts';
import { InputError, quote } from '../../domain/errors.ts';
import { toEpochMs } from '../../domain/events/time.ts';
import { getCellText, isMissing } from '../cells.ts';
import type { JsonRecord } from '../formats/json.ts';
import { toColumnKey } from '../mapping/columns.ts';
import type { ItemField } from '../mapping/item-fields.ts';
import { FileOptionError } from '../option-error.ts';
import type { ReadPass } from '../read-pass.ts';
import type { Row } from '../rows.ts';
import { IdColumn } from '../values/ids.ts';
import { createAttributeReader, omitBlanks, parseFlag, readList } from '../values/item-cells.ts';
import { parseJson } from '../values/json.ts';
import { isTimeLike, TimeColumn } from '../values/times.ts';
import { type ItemTable, isEventTable } from './item-schema.ts';

const CATEGORY_KEY = /^((sub|main|item)?category(l?\d)?|genrel\d|level\d|department|producttype|collection)$/;
const PROSE_KEY = /^((short|long)?description|body(html)?|summary|overview|creationtimestamp)$/;
const NO_CATEGORY = /^(uncategori[sz]ed|\(no genres listed\)|unkategorisiert|non classé|sin categor(ía|izar))$/i;
const TOTAL = /^((Grand |Sub)[Tt]otal|Total|TOTAL|Sum|Summe|Gesamt):?$/;
/** Columns of these fields are attributes as well, so that filters can use them. */
const ATTRIBUTE_FIELDS: ItemField[] = ['status', 'stock', 'backorder', 'price', 'salePrice', 'createdAt'];

/** One row of a catalog, before variants are linked to products. */
export interface ItemRow {
  /** As the API takes it, without `hidden`; not yet validated. */
  entry: JsonRecord & { id?: string; title?: string; parent?: string; attributes?: unknown };
  price?: unknown;
  /** Names and values from option columns. A name may be blank after a product's first row. */
  options: [string, string][];
  /** Each is undefined where the row does not say. */
  isUnpublished?: boolean;
  isInvisible?: boolean;
  isSoldOut?: boolean;
}

/** True if any flag is true; undefined if all are undefined. */
export function combineFlags(...flags: (boolean | undefined)[]): boolean | undefined {
  return flags.includes(true) || (flags.includes(false) ? false : undefined);
}

function negateFlag(flag: boolean | undefined): boolean | undefined {
  return flag === undefined ? undefined : !flag;
}

/** Reads the rows of a catalog. Columns with no other use become categories or attributes. */
export class ItemRowReader {
  /** The columns used besides the mapped ones, by role. */
  readonly otherColumns: Record<string, string[]>;
  private readonly table: ItemTable;
  private readonly pass: ReadPass;
  private readonly ids: Record<'id' | 'idFallback' | 'parent', IdColumn>;
  private readonly categoryColumns: (number | undefined)[];
  private readonly optionColumns: [number, number][];
  private readonly attributeReaders: [string, (row: Row) => unknown][];
  private readonly priceReaders: ((row: Row) => unknown)[];
  private readonly stockColumns: number[];
  private readonly createdAt: TimeColumn;
  private readonly seenSkus = new Set<string>();

  constructor(table: ItemTable, pass: ReadPass) {
    const { columns, header = [], preset } = table;
    const keys = header.map(toColumnKey);
    const findColumns = (test: (key: string, column: number) => unknown): number[] =>
      [...keys.keys()].filter((column) => test(keys[column], column));
    const taken = Object.entries(columns).flatMap(([field, column]) =>
      ATTRIBUTE_FIELDS.includes(field as ItemField) ? [] : [column],
    );
    const isFree = (column: number): boolean => header[column] !== '' && !taken.includes(column);
    const categoryKeys = preset ? preset.categoryKeys : CATEGORY_KEY;
    const moreCategories = findColumns((key, column) => isFree(column) && categoryKeys?.test(key));
    const attributes = findColumns(
      (key, column) =>
        isFree(column) &&
        !moreCategories.includes(column) &&
        (preset?.attributeKeys?.test(key) ?? !(isEventTable(table) || PROSE_KEY.test(key))),
    );
    const [optionName, optionValue] = preset?.optionKeys ?? [];
    this.table = table;
    this.pass = pass;
    this.ids = {
      id: new IdColumn(table, 'id', pass),
      idFallback: new IdColumn(table, 'idFallback', pass),
      parent: new IdColumn(table, 'parent', pass, { optional: true }),
    };
    this.categoryColumns = [columns.categories, ...moreCategories];
    this.optionColumns = findColumns((key) => optionValue?.test(key)).map((value) => [
      keys.findIndex((key) => optionName?.test(key) && /\d+/.exec(key)?.[0] === /\d+/.exec(keys[value])?.[0]),
      value,
    ]);
    this.attributeReaders = attributes.map((column) => [
      preset?.usesKeysAsNames ? keys[column] : header[column],
      createAttributeReader(table, column),
    ]);
    this.priceReaders = [columns.salePrice, columns.price].map((column) =>
      createAttributeReader(table, column ?? -1, 'price'),
    );
    // Square has one such column per location.
    this.stockColumns =
      columns.stock === undefined ? findColumns((key) => preset && key.startsWith('currentquantity')) : [columns.stock];
    this.createdAt = new TimeColumn(table, 'createdAt', Date.now());
    const getNames = (list: number[]): string[] => list.flatMap((column) => header[column] ?? []);
    this.otherColumns = {
      'more categories': getNames(moreCategories),
      attributes: getNames([...attributes, ...this.optionColumns.flat()]),
    };
  }

  /** Undefined for a row that describes no item. */
  readRow(row: Row): ItemRow | undefined {
    const { ids } = this;
    const { columns } = this.table;
    const title = getCellText(row, columns.title) || undefined;
    if (TOTAL.test(getCellText(row, columns.id) || getCellText(row, columns.idFallback ?? columns.handle)) && !title)
      return this.skipRow('of totals');
    if (columns.storeView !== undefined) {
      // A product's later rows translate it for one store view each.
      const sku = getCellText(row, columns.id);
      if (getCellText(row, columns.storeView) !== '' && this.seenSkus.has(sku))
        return this.skipRow('for a single store view');
      this.seenSkus.add(sku);
    }
    if (/^(rule|image|video)$/i.test(getCellText(row, columns.rowType))) return this.skipRow('of rules and images');

    const attributes = this.readJson(row, 'attributes');
    const columnAttributes = omitBlanks(
      this.attributeReaders.flatMap(([name, read]) => splitAttribute(name, read(row))),
    );
    const links = omitBlanks([
      ['url', getCellText(row, columns.url)],
      ['image', readList(row, columns.image, /,\s+/)[0]],
    ]);
    const data = this.readJson(row, 'data');
    const parent = ids.parent.read(row);
    const [salePrice, price] = this.priceReaders.map((read) => read(row));
    return {
      entry: {
        id: ids.id.read(row) ?? ids.idFallback.read(row),
        title,
        // WooCommerce names a parent that has no SKU as `id:7`.
        parent: parent === '0' ? undefined : this.table.preset ? parent?.replace(/^id:/, '') : parent,
        categories: this.readCategories(row),
        attributes:
          columnAttributes && isJsonObject(attributes)
            ? { ...columnAttributes, ...attributes }
            : (attributes ?? columnAttributes),
        data: links && isJsonObject(data) ? { ...links, ...data } : (data ?? links),
        createdAt: this.readCreatedAt(row),
      },
      price: salePrice || price,
      options: this.optionColumns.map(([name, value]) => [getCellText(row, name), getCellText(row, value)]),
      isUnpublished: combineFlags(
        this.readFlag(row, 'hidden'),
        negateFlag(this.readFlag(row, 'published')),
        negateFlag(this.readFlag(row, 'status')),
      ),
      isInvisible: negateFlag(this.readFlag(row, 'visible')),
      isSoldOut: negateFlag(this.readFlag(row, 'available')) ?? this.isOutOfStock(row),
    };
  }

  private skipRow(description: string): undefined {
    this.pass.note(`${description} left out`);
    return undefined;
  }

  private readFlag(row: Row, field: ItemField, column = this.table.columns[field]): boolean | undefined {
    const { preset, mapper } = this.table;
    const text = getCellText(row, column);
    if (isMissing(text)) return undefined;
    const flag = preset?.falseValues?.[field]?.includes(text) ? false : parseFlag(text);
    // Platforms disagree on the meaning of a status code above 1.
    const isUnknownCode = !preset && (field === 'status' || field === 'visible') && Number(text) > 1;
    if ((flag !== undefined && !isUnknownCode) || field === 'stock') return flag;
    throw new FileOptionError(
      `${field} must be yes or no, or a state such as active or sold out, not ${quote(text)}`,
      [mapper.suggest('If the column should hide no item', { [field]: '' })],
      { field },
    );
  }

  private isOutOfStock(row: Row): boolean | undefined {
    const { tracked, backorder, variants } = this.table.columns;
    if (getCellText(row, variants) !== '') return undefined;
    const hasStock = combineFlags(...this.stockColumns.map((column) => this.readFlag(row, 'stock', column)));
    if (hasStock !== false) return negateFlag(hasStock);
    // BigCommerce's product row has no count of its own where its variants are tracked, and its variant rows name no tracker.
    const isVariantRow = /^(sku|variant)$/i.test(getCellText(row, this.table.columns.rowType));
    const isTracked =
      tracked === undefined || isVariantRow || !/^(|0|none|variant|by option)$/i.test(getCellText(row, tracked));
    return isTracked && !/^(continue|true|yes|notify|[12])$/i.test(getCellText(row, backorder));
  }

  private readCategories(row: Row): string[] | undefined {
    const { categorySeparator = /\|/, pathSeparator = /\s>\s/, hasRootCategory } = this.table.preset ?? {};
    const paths = this.categoryColumns
      .flatMap((column) => readList(row, column, categorySeparator))
      .map((path) =>
        path
          .split(pathSeparator)
          .slice(hasRootCategory ? 1 : 0)
          // Square appends a category's token.
          .map((level) =>
            level
              .replaceAll('\\/', '/')
              .replace(/\([A-Z\d]{24}\)$/, '')
              .trim(),
          )
          .filter(Boolean)
          .join(' > '),
      )
      .filter((path) => path !== '' && !NO_CATEGORY.test(path));
    return paths.length > 0 ? paths : undefined;
  }

  /** A placeholder, such as 0 or 0000-00-00, gives no date. */
  private readCreatedAt(row: Row): string | undefined {
    const text = getCellText(row, this.table.columns.createdAt);
    if (!isTimeLike(text) && !/^(\d{5}([.,]\d+)?|\d{9,})$/.test(text)) return undefined;
    const time = toEpochMs(this.createdAt.read(row) ?? '');
    return Number.isNaN(time) ? undefined : new Date(time).toISOString();
  }

  private readJson(row: Row, field: 'attributes' | 'data'): unknown {
    const { columns, format, mapper } = this.table;
    const cell = row[columns[field] ?? -1];
    if (typeof cell !== 'string' || format === 'json') return cell ?? undefined;
    const value = cell.trim() === '' ? undefined : parseJson(cell);
    if (value !== undefined || cell.trim() === '') return value;
    if (/^\s*[[{]/.test(cell)) throw new InputError(`${field} must be valid JSON`, field);
    throw new FileOptionError(`${field} must hold JSON`, [mapper.suggest('To read it as text', { [field]: '' })], {
      field,
    });
  }
}

/** Magento packs further attributes into one cell, as `color=Red,size=S`. */
function splitAttribute(name: string, value: unknown): [string, unknown][] {
  if (name !== 'additional_attributes' || value === undefined) return [[name, value]];
  const pairs = [value]
    .flat()
    .join('|')
    .split(/,(?=\w+=)/);
  return pairs.flatMap((pair): [string, unknown][] => {
    const [, key, text] = /^(\w+)="?(.*?)"?$/s.exec(pair) ?? [];
    return key ? [[key, text.includes('|') ? text.split('|') : text]] : [];
  });
}
