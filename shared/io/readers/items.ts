import type { ItemPatch } from '../../domain/catalog/item.ts';
import { openFile } from '../formats/source.ts';
import { reportColumns } from '../mapping/table.ts';
import type { ReadOptions } from '../options.ts';
import { ReadPass } from '../read-pass.ts';
import { isExport, readExportList } from './export-format.ts';
import { ItemRowReader } from './item-rows.ts';
import { ITEM_SCHEMA, isEventTable } from './item-schema.ts';
import { inspectItemTable } from './item-table.ts';
import { mergeEntry } from './merge-entry.ts';
import { validateItemTable } from './table-validation.ts';
import { createVariantLinker } from './variants.ts';

/** Order lines repeat an item's title, and occasionally have a note such as "damaged" instead. */
class TitleCounts {
  private readonly counts = new Map<string, Map<string, number>>();

  /** Counts a title, and returns the item's most frequent one so far. */
  addTitle(id: string, title: string, current: string): string {
    const counts = this.counts.getOrInsertComputed(id, () => new Map([[current, 1]]));
    counts.set(title, (counts.get(title) ?? 0) + 1);
    return (counts.get(title) ?? 0) > (counts.get(current) ?? 0) ? title : current;
  }
}

/** Reads a file's catalog entries as patches, which omit blank cells. Rows for one item are merged. */
export async function readItems(path: string, options: ReadOptions): Promise<ItemPatch[]> {
  const opened = await openFile(path, options, ITEM_SCHEMA.optionNames);
  if (isExport(opened)) return readExportList(opened, 'items');
  const table = await inspectItemTable(opened);
  validateItemTable(table);
  const pass = new ReadPass(table, options);
  const reader = new ItemRowReader(table, pass);
  const linkVariants = createVariantLinker(table, pass);
  reportColumns(table, reader.otherColumns);
  const titles = isEventTable(table) ? new TitleCounts() : undefined;
  const items = new Map<string, ItemPatch>();
  await pass.runToEnd((row) => {
    const item = reader.readRow(row);
    for (const entry of item ? linkVariants(item, row) : []) {
      const previous = items.get(String(entry.id));
      if (titles && previous?.title && entry.title)
        entry.title = titles.addTitle(previous.id, String(entry.title), previous.title);
      const patch = mergeEntry(previous, entry);
      items.set(patch.id, patch);
    }
  });
  return [...items.values()];
}
