import { Command, Option } from 'commander';
import type { EventLog } from '../shared/dataset/event-log.ts';
import { Catalog } from '../shared/domain/catalog/catalog.ts';
import type { Connection } from '../shared/domain/connections.ts';
import { extractEmailAddress, hashEmail } from '../shared/domain/email.ts';
import { quote } from '../shared/domain/errors.ts';
import type { Settings } from '../shared/domain/settings.ts';
import { FILE_OPTIONS, type ReadOptions, readConnections, readEventLog, readItems } from '../shared/io/index.ts';
import { findSortedIndex } from '../shared/math/id-index.ts';
import { createEventLogContext, type InMemoryContext } from '../shared/training/in-memory-model.ts';
import type { TrainingProgress } from '../shared/training/train-model.ts';
import { addFileOptions, type FileFlags, toReadOptions } from './file-options.ts';
import { formatCount, type OutputFlags, printNotice, printProgress } from './output.ts';
import { readSavedModel } from './saved-model.ts';
import { addSettingsOptions, readGivenSettings, type SettingsFlags } from './settings-options.ts';

export interface FileModelFlags extends FileFlags, SettingsFlags, OutputFlags {
  items?: string;
  connections?: string;
  model?: string;
}

export interface FileData {
  log: EventLog;
  settings: Settings;
  catalog?: Catalog;
  connections?: Connection[];
}

/** Creates a command that works on a file of events, with no server. */
export function createFileCommand(name: string, description: string, fileArgument = '<file>'): Command {
  const command = new Command(name)
    .description(description)
    .argument(fileArgument, 'events as CSV, TSV, JSON, .xlsx or Parquet')
    .option('--items <file>', 'the catalog')
    .option('--connections <file>', 'who follows whom')
    .option('--json', 'print one JSON document');
  return addFileOptions(addSettingsOptions(command));
}

/** Creates a command that works on a file of events or on a saved model. */
export function createModelCommand(name: string, description: string): Command {
  const modelOption = new Option('--model <file>', 'a model saved by "train", instead of FILE');
  return createFileCommand(name, description, '[file]')
    .addOption(modelOption.conflicts(['items', 'connections', ...FILE_OPTIONS]))
    .hook('preAction', (command) => {
      const hasFile = command.args.length > 0;
      if (hasFile !== (command.opts().model === undefined)) {
        command.error(
          hasFile
            ? "error: argument 'file' cannot be used with option '--model <file>'"
            : "error: missing required argument 'file', or option '--model <file>'",
        );
      }
    });
}

export function createReadOptions(flags: FileFlags): ReadOptions {
  return {
    ...toReadOptions(flags),
    readsPositions: flags.readsPositions,
    notice: printNotice,
    progress: (rows) => printProgress(() => `Read ${formatCount(rows)} rows`),
  };
}

export async function readFileData(file: string, flags: FileModelFlags): Promise<FileData> {
  const options = createReadOptions(flags);
  const { log, settings } = await readEventLog(file, readGivenSettings(flags), options);
  const catalog = flags.items === undefined ? undefined : new Catalog(await readItems(flags.items, options));
  const connections = flags.connections === undefined ? undefined : await readConnections(flags.connections, options);
  return { log, settings, catalog, connections };
}

export function printTrainingProgress({ algorithm, fraction }: TrainingProgress): void {
  // An algorithm with nothing to train reports only 0 and 1.
  if (fraction > 0 && fraction < 1) printProgress(() => `Training ${algorithm}: ${Math.round(100 * fraction)}%`);
}

export function printRowProgress(fraction: number): void {
  printProgress(() => `Building rows: ${Math.round(100 * fraction)}%`);
}

export function createFileContext({ log, settings, catalog, connections }: FileData): InMemoryContext {
  return createEventLogContext(log, settings, { catalog, connections, onProgress: printTrainingProgress });
}

/** Loads the input of a `createModelCommand` command, which has either `file` or `flags.model`. */
export async function loadContext(file: string | undefined, flags: FileModelFlags): Promise<InMemoryContext> {
  if (file !== undefined) return createFileContext(await readFileData(file, flags));
  return readSavedModel(flags.model as string, flags);
}

/** The file's id of a user named on the command line: an e-mail address becomes its hash, unless the file has it verbatim. */
export function resolveFileUser({ dataset }: InMemoryContext, id: string): string {
  const address = extractEmailAddress(id);
  if (address === undefined) return id;
  const hash = hashEmail(address);
  const { users } = dataset.interactions;
  return findSortedIndex(users, id) < 0 && findSortedIndex(users, hash) >= 0 ? hash : id;
}

/** An unknown id is not an error, but on the command line it is usually a typo. */
export function reportUnknownIds(
  { dataset, catalog }: InMemoryContext,
  kind: 'user' | 'item',
  ids: (string | undefined)[],
): void {
  const { users, items } = dataset.interactions;
  for (const id of ids) {
    if (id === undefined) continue;
    const index = kind === 'user' ? findSortedIndex(users, id) : findSortedIndex(items, catalog.getProductId(id));
    if (index < 0) printNotice(`The ${kind} ${quote(id)} is not in the file.`);
  }
}
