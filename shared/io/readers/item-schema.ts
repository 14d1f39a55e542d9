import { ORDER_NAMES, USER_NAMES } from '../mapping/column-names.ts';
import { type Schema, toColumnKey } from '../mapping/columns.ts';
import { ITEM_COLUMN_KEYS, type ItemField } from '../mapping/item-fields.ts';
import type { Table } from '../mapping/table.ts';
import { OPTION_NAMES } from '../options.ts';
import { ITEM_PRESETS, type ItemPreset } from '../presets/items.ts';

/** A table whose columns are mapped to item fields. */
export type ItemTable = Table<ItemField, ItemPreset>;

/** The schema of a catalog file. */
export const ITEM_SCHEMA: Schema<ItemField, ItemPreset> = {
  optionNames: OPTION_NAMES.items,
  names: ITEM_COLUMN_KEYS,
  aliases: { item: 'id', category: 'categories' },
  required: [['id', 'idFallback', 'handle']],
  positional: ['id', 'title', 'categories'],
  avoidBlank: ['id'],
  presets: ITEM_PRESETS,
};

const EVENT_KEYS = new Set(`${USER_NAMES} ${ORDER_NAMES}`.split(' ')).difference(new Set(['order']));

/** Whether the rows are events, whose other columns describe people and sales and not items. */
export function isEventTable({ header = [] }: Table): boolean {
  return header.some((name) => EVENT_KEYS.has(toColumnKey(name)));
}
