import { InputError } from '../../domain/errors.ts';
import { getCellText } from '../cells.ts';
import { type Format, type OpenedFile, openFile } from '../formats/source.ts';
import type { EventField } from '../mapping/event-fields.ts';
import type { ItemField } from '../mapping/item-fields.ts';
import { checkMapping, inspectTable, type Table } from '../mapping/table.ts';
import { type Rejection, toRejection } from '../option-error.ts';
import type { FileKind, OptionNames, ReadOptions } from '../options.ts';
import { EVENT_SCHEMA } from './event-schema.ts';
import { inspectEventTable } from './event-table.ts';
import { isExport } from './export-format.ts';
import { ITEM_SCHEMA } from './item-schema.ts';
import { inspectItemTable } from './item-table.ts';
import { validateEventTable, validateItemTable } from './table-validation.ts';
import { CONNECTION_SCHEMA } from './users.ts';

/** The result of `previewFile`. */
export interface FilePreview {
  /** `export` is this product's own format, which has no columns to map. */
  format?: Format | 'export';
  sheets: string[];
  preset?: string;
  hasHeader: boolean;
  /** Column names; empty strings if the file has no header. */
  columns: string[];
  rows: string[][];
  fields: { name: string; description: string; required: boolean }[];
  /** The 0-based column index of each mapped field. */
  mapping: Record<string, number>;
  optionNames: OptionNames;
  /** A problem found in the start of the file. A full read can find others. */
  rejection?: Rejection;
}

const PREVIEW_ROW_COUNT = 10;

/** Fields without a description are mapped by presets only. */
const DESCRIPTIONS: Partial<Record<EventField | ItemField | 'friend' | 'weight', string>> = {
  user: "The user's id or e-mail address",
  visitor: 'An anonymous id, used where the user is blank',
  item: "The item's id",
  type: 'The event type, such as view or purchase',
  rating: 'A rating, such as stars',
  seconds: 'Time spent, in seconds',
  quantity: 'Units bought; negative for a refund',
  price: 'The price of one unit',
  order: "The order's id",
  at: 'The date or time of the event',
  clock: 'The time of day, if it has its own column',
  status: 'A status, such as cancelled, draft or active',
  id: "The item's id",
  title: "The item's name",
  categories: 'Categories, separated by |',
  parent: 'The product that this is a variant of',
  hidden: 'Yes hides the item',
  available: 'No means sold out',
  published: 'No hides the item',
  visible: 'No hides the item from lists',
  stock: 'Units in stock; 0 means sold out',
  createdAt: 'When the item was added',
  url: "The item's page",
  image: "The URL of the item's image",
  friend: 'The user who is followed',
  weight: '0 or less leaves the row out',
};

async function inspectKind(opened: OpenedFile, kind: FileKind): Promise<[Table, check: () => void]> {
  if (kind === 'events') {
    const table = await inspectEventTable(opened);
    return [table, () => validateEventTable(table)];
  }
  if (kind === 'items') {
    const table = await inspectItemTable(opened);
    return [table, () => validateItemTable(table)];
  }
  const table = await inspectTable(opened, CONNECTION_SCHEMA);
  return [table, () => checkMapping(table)];
}

/** Describes a file's columns, first rows and mapping, even if reading it would be rejected. */
export async function previewFile(path: string, kind: FileKind, options: ReadOptions): Promise<FilePreview> {
  const { names, required, optionNames } = { events: EVENT_SCHEMA, items: ITEM_SCHEMA, connections: CONNECTION_SCHEMA }[
    kind
  ];
  const fields = Object.keys(names).flatMap((name) => {
    const description = DESCRIPTIONS[name as keyof typeof DESCRIPTIONS];
    return description ? [{ name, description, required: required.some(([field]) => field === name) }] : [];
  });
  const preview: FilePreview = {
    sheets: [],
    hasHeader: false,
    columns: [],
    rows: [],
    fields,
    mapping: {},
    optionNames,
  };
  try {
    const opened = await openFile(path, options, optionNames);
    preview.format = isExport(opened) ? 'export' : opened.format;
    if (preview.format === 'export') return preview;
    const [{ sheets, preset, header, width, sample, columns }, check] = await inspectKind(opened, kind);
    const headings = Array.from({ length: width }, (_, column) => header?.[column] ?? '');
    Object.assign(preview, {
      sheets,
      preset: preset?.name,
      hasHeader: header !== undefined,
      columns: headings,
      mapping: columns,
    });
    preview.rows = sample
      .slice(0, PREVIEW_ROW_COUNT)
      .map((row) => headings.map((_, column) => getCellText(row, column)));
    check();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    preview.rejection = toRejection(error);
  }
  return preview;
}
