import { buildDataset, type Dataset } from '../shared/dataset/dataset.ts';
import type { SettingsInput } from '../shared/domain/settings.ts';
import { readEventLog } from '../shared/io/index.ts';

/** Reads an events file into a dataset, with `given` settings. */
export async function readDataset(path: string, given: SettingsInput = {}): Promise<Dataset> {
  const { log, settings } = await readEventLog(path, given, {});
  return buildDataset(log, settings, Date.now());
}
