import { isJsonObject } from '../../domain/catalog/item.ts';
import { quote } from '../../domain/errors.ts';
import { toId } from '../../domain/ids.ts';
import { getCellText } from '../cells.ts';
import type { JsonRecord } from '../formats/json.ts';
import type { ReadPass } from '../read-pass.ts';
import type { Row } from '../rows.ts';
import { omitBlanks, readList } from '../values/item-cells.ts';
import { combineFlags, type ItemRow } from './item-rows.ts';
import type { ItemTable } from './item-schema.ts';

/** Converts a row to catalog entries, giving each variant its parent. */
export type VariantLinker = (item: ItemRow, row: Row) => JsonRecord[];

/** Shopify's option value for a product that has no variants. */
const NO_OPTIONS = 'Default Title';

function addAttributes(attributes: unknown, more: [string, unknown][]): unknown {
  const added = omitBlanks(more.filter(([name]) => name !== ''));
  return added && isJsonObject(attributes) ? { ...attributes, ...added } : (attributes ?? added);
}

/** For files with a row per item. The parent is in a column, on the preceding product row, or lists its variants. */
function createRowLinker({ columns }: ItemTable): VariantLinker {
  const parents = new Map<string, string>();
  /** The state, apart from visibility, of each invisible item. A variant is invisible by design. */
  const invisible = new Map<string, boolean>();
  let product: string | undefined;
  return ({ entry, price, options, isUnpublished, isInvisible, isSoldOut }, row) => {
    const { id = '' } = entry;
    const rowType = getCellText(row, columns.rowType).toLowerCase();
    const isVariantRow = rowType === 'sku' || rowType === 'variant';
    if (rowType === 'product') product = id;
    // A variant's number is not the product number that its orders give.
    if (isVariantRow && getCellText(row, columns.id) === '') return [];
    const parent = isVariantRow ? product : (entry.parent ?? parents.get(id));
    const isUnavailable = combineFlags(isUnpublished, isSoldOut);
    if (isInvisible && columns.variants !== undefined) invisible.set(id, isUnavailable ?? false);

    const lists = options.map(([name, text]): [string, unknown] => {
      const values = readList([text], 0, /(?<!\\),/);
      return [name, values.length > 1 ? values : values[0]];
    });
    const entries: JsonRecord[] = [
      {
        ...entry,
        id,
        parent: parent === id ? undefined : parent,
        // BigCommerce writes a variant's options in place of its name.
        title: isVariantRow ? undefined : entry.title,
        attributes: addAttributes(entry.attributes, [...lists, ['price', price]]),
        hidden: parents.has(id) ? isUnavailable : combineFlags(isUnavailable, isInvisible),
      },
    ];
    for (const [, variant] of getCellText(row, columns.variants).matchAll(/(?:^|[|,])sku=([^,|]+)/g)) {
      parents.set(variant, id);
      entries.push({ id: variant, parent: id, hidden: invisible.get(variant) });
    }
    return entries;
  };
}

/**
 * For files whose rows are variants, grouped by a handle, which becomes the product's id. The first row with a title
 * describes the product. A variant's id is its SKU, or else the name that order exports give it.
 */
function createHandleLinker(table: ItemTable, pass: ReadPass): VariantLinker {
  const { columns, preset, path, options: readOptions } = table;
  const products = new Map<string, { title: string; optionNames: string[]; isHidden?: boolean }>();
  const owners = new Map<string, string>();
  /** Variants that share a SKU are sold out only if all of them are. */
  const inStock = new Set<string>();
  let conflictCount = 0;

  /** A variant id under several products stays with the first one that is listed. */
  const claimId = (id: string, handle: string): boolean => {
    const owner = owners.getOrInsert(id, handle);
    if (owner === handle) return true;
    const takesOver = Boolean(products.get(owner)?.isHidden && !products.get(handle)?.isHidden);
    if (takesOver) owners.set(id, handle);
    if (++conflictCount <= 5) {
      readOptions.notice?.(
        `${path}: ${quote(id)} is a variant of both ${quote(owner)} and ${quote(handle)}; it counts for ${quote(owners.get(id))}`,
      );
    }
    pass.note('with a conflicting variant id');
    return takesOver;
  };

  return ({ entry, price, options, isUnpublished, isInvisible, isSoldOut }, row) => {
    const handle = toId(getCellText(row, columns.handle), 'handle');
    const title = columns.title === undefined && !preset?.urlPrefix ? handle : entry.title;
    const entries: JsonRecord[] = [];
    if (title && !products.has(handle)) {
      const isHidden = combineFlags(isUnpublished, isInvisible);
      const data = preset?.urlPrefix ? { url: preset.urlPrefix + handle, ...(entry.data as object) } : entry.data;
      entries.push({
        ...entry,
        id: handle,
        title,
        data,
        attributes: addAttributes(entry.attributes, [['price', price]]),
        hidden: isHidden,
      });
      products.set(handle, { title, optionNames: options.map(([name]) => name), isHidden });
    }
    const product = products.get(handle);
    const values = options.map(([, value]) => (value === NO_OPTIONS ? '' : value));
    const isVariant = price !== undefined || options.some(([, value]) => value !== '');
    const name = product && [product.title, values.filter(Boolean).join(' / ')].filter(Boolean).join(' - ');
    const ids = preset?.idSeparator
      ? readList([entry.id], 0, preset.idSeparator)
      : [entry.id ?? (isVariant ? name : undefined)];
    const named = values.map((value, index): [string, unknown] => [
      product?.optionNames[index] || `option${index + 1}`,
      value,
    ]);
    for (const id of ids) {
      if (id === handle && isSoldOut) entries.push({ id, hidden: true });
      if (!id || id === handle) continue;
      const isContested = owners.has(id);
      if (!claimId(id, handle)) continue;
      if (!isSoldOut) inStock.add(id);
      const hidden = isContested ? !inStock.has(id) : isSoldOut;
      entries.push({ id, parent: handle, attributes: omitBlanks([...named, ['price', price]]), hidden });
    }
    return entries;
  };
}

/** Creates the linker for the layout of `table`. */
export function createVariantLinker(table: ItemTable, pass: ReadPass): VariantLinker {
  return table.columns.handle === undefined ? createRowLinker(table) : createHandleLinker(table, pass);
}
