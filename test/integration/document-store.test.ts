import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { DocumentStore } from '../../shared/storage/document-store.ts';
import { Table } from '../../shared/storage/table.ts';
import { startService } from '../support/service.ts';

test('a document of any size replaces an earlier one, leaves none of its rows, and never replaces a later one', async () => {
  const { database, tables, rows } = await startService();
  const openStore = () =>
    new DocumentStore(new Table(database, tables.catalog), 'document', { encode: String, decode: String });
  const [writer, reader] = [openStore(), openStore()];
  const rowCounts = [];
  for (const [index, byteCount] of [10, 10_000, 400_000, 20].entries()) {
    const value = randomBytes(byteCount).toBase64();
    await writer.write(value, 1000 + index);
    await writer.write('earlier', 999);
    expect(await reader.read()).toBe(value);
    rowCounts.push((await rows('catalog')).length);
  }
  expect(rowCounts).toEqual([1, 2, 3, 1]);
});
