import * as z from 'zod/mini';
import type { Catalog } from '../../domain/catalog/catalog.ts';
import { type ItemInput, type ItemPatch, toItemPatch } from '../../domain/catalog/item.ts';
import { convertEach } from '../../domain/convert-each.ts';
import { InputError, quote } from '../../domain/errors.ts';
import { idParameter } from '../../domain/list-queries.ts';
import { MAX_ATTRIBUTE_LENGTH } from '../../io/limits.ts';
import { updateItems } from '../../services/catalog.ts';
import { limitBatch } from '../schemas.ts';
import { defineOperation, defineUnsupportedOperation, parseProperties } from './operation.ts';

const CATEGORY_COLUMN = /^(GENRES?|CATEGORY|CATEGORIES)(_?L\d)?$/;
const DATA_COLUMN = /^(DESCRIPTION|URL|IMAGE)$/;
/** Separates the values of a categorical field. */
const LIST_SEPARATOR = '|';

const itemSchema = z.strictObject({ itemId: idParameter, properties: z.optional(z.string()) });

/** Returns the dataset column that a property stands for: `numberOfRatings` gives `NUMBER_OF_RATINGS`. */
function toColumnName(key: string): string {
  return key.replace(/(?<=[a-z\d])[A-Z]/g, '_$&').toUpperCase();
}

function splitList(value: unknown): unknown {
  return typeof value === 'string' && value.includes(LIST_SEPARATOR)
    ? value.split(LIST_SEPARATOR).filter(Boolean)
    : value;
}

function convertItem({ itemId: id, properties }: z.output<typeof itemSchema>, catalog: Catalog): ItemPatch {
  if (catalog.getEntry(id)?.deleted) {
    throw new InputError(`itemId ${quote(id)} has been deleted: PUT /v1/items with a title restores it`, 'itemId');
  }
  const item: Record<string, unknown> = { id };
  for (const [key, value] of Object.entries(parseProperties(properties))) {
    const column = toColumnName(key);
    if (column === 'TITLE' || column === 'NAME') item.title = value;
    else if (column === 'CREATION_TIMESTAMP') item.createdAt = value;
    else if (CATEGORY_COLUMN.test(column)) item.categories = [item.categories ?? [], splitList(value || [])].flat();
    else if (
      DATA_COLUMN.test(column) ||
      (typeof splitList(value) === 'string' && String(value).length > MAX_ATTRIBUTE_LENGTH)
    ) {
      item.data = { ...(item.data as object), [key]: value };
    } else {
      // An imported items file has given the attribute its column's name.
      const name = catalog.hasAttribute(column) && !catalog.hasAttribute(key) ? column : key;
      item.attributes = { ...(item.attributes as object), [name]: splitList(value) };
    }
  }
  return toItemPatch(item as ItemInput);
}

/** The operations that the admin function serves. */
export const personalizeItemRoutes = {
  PutItems: defineOperation(
    'PutItems',
    z.strictObject({ datasetArn: z.string(), items: limitBatch(itemSchema) }),
    async (runtime, { items }) => {
      const catalog = await runtime.catalog.read();
      const patches = convertEach(items, 'items', (item) => convertItem(item, catalog));
      await updateItems(runtime, patches, 'merge');
      return undefined;
    },
  ),

  PutUsers: defineUnsupportedOperation('PutUsers', 'users have no attributes. Remove the call'),
  PutActions: defineUnsupportedOperation('PutActions', 'only items are recommended'),
};
