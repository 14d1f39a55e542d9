import { hash } from 'node:crypto';
import type { ModelMetadata } from '../../../shared/algorithms/serving-context.ts';
import { ControlStore, type ModelRow } from '../../../shared/storage/control.ts';
import { ROW_NAMES } from '../../../shared/storage/model-keys.ts';
import { Table } from '../../../shared/storage/table.ts';
import type { LocalAws } from './deployment.ts';

/** A digest of each row of the live model, by its name. Equal for two models that are the same byte for byte. */
export async function hashLiveModelRows(
  aws: Pick<LocalAws, 'database' | 'tables'>,
): Promise<{ facts?: ModelMetadata; rows: Map<string, string> }> {
  const table = new Table<ModelRow>(aws.database, aws.tables.similarities);
  const { live } = await new ControlStore(table).read();
  const rows = new Map<string, string>();
  for await (const page of table.pages({})) {
    for (const { pk, v, d } of page) {
      // These counts change whenever an event leaves the last week, so they differ between two runs on the same data.
      if (pk.slice(1) === ROW_NAMES.trendCounts) continue;
      if (pk[0] === String(live?.slot) && v === live?.version) rows.set(pk.slice(1), hash('sha1', d));
    }
  }
  return { facts: live?.metadata, rows };
}
