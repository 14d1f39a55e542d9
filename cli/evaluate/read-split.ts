import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type Activity, countActivity } from '../../shared/dataset/activity.ts';
import { aggregateEvents } from '../../shared/dataset/aggregate-events.ts';
import { buildDataset, type Dataset } from '../../shared/dataset/dataset.ts';
import { type EventLog, getEventAt, UNDATED } from '../../shared/dataset/event-log.ts';
import type { InteractionMatrix } from '../../shared/dataset/interactions.ts';
import { assignStepTimes, isProtocol, type Protocol } from '../../shared/dataset/protocols.ts';
import { type Split, type SplitKind, splitByProtocol, splitLog } from '../../shared/dataset/split.ts';
import { InputError } from '../../shared/domain/errors.ts';
import { FORMAT_1_HEADER, toExportLines } from '../../shared/io/formats/export-csv.ts';
import { readEventLog, readTestUsers } from '../../shared/io/index.ts';
import { createRange } from '../../shared/math/csr-matrix.ts';
import { memoize } from '../../shared/math/memoize.ts';
import { createReadOptions, type FileData, type FileModelFlags, readFileData } from '../file-model.ts';
import { readGivenSettings } from '../settings-options.ts';
import { writeOutput } from '../write-out.ts';

/** The flags that select the held-out data. */
export interface SplitFlags extends FileModelFlags {
  test?: string;
  split?: SplitKind | Protocol;
  repeats?: boolean;
  folds?: string;
  fold?: string;
  against?: string;
  saveSplit?: string;
}

/** The training data and the held-out interactions. */
export interface EvaluationData extends Pick<FileData, 'catalog' | 'connections'> {
  train: Dataset;
  test: InteractionMatrix;
  /** Counts the training events, for the backfill. */
  getActivity: () => Activity;
  split: { kind: Split['kind'] | 'given'; cutAt?: string };
}

const ROWS_PER_WRITE = 10_000;

function formatTime(time: number | undefined): string | undefined {
  return time === undefined || time === UNDATED ? undefined : new Date(time).toISOString();
}

async function* formatEventLines(log: EventLog): AsyncGenerator<string> {
  yield FORMAT_1_HEADER;
  for (let start = 0; start < log.length; start += ROWS_PER_WRITE) {
    const events = Array.from(createRange(start, Math.min(log.length, start + ROWS_PER_WRITE)), (row) =>
      getEventAt(log, row),
    );
    yield toExportLines(
      'events',
      events.map((event) => ({ ...event, at: formatTime(event.at), seconds: event.seconds || undefined })),
      1,
    );
  }
}

async function saveSplit(split: Split, directory: string): Promise<void> {
  await mkdir(directory, { recursive: true });
  for (const subset of ['train', 'test'] as const)
    await writeOutput(formatEventLines(split[subset]), join(directory, `${subset}.csv`));
}

function validateSplitFlags({ split, test, repeats, folds, fold, against }: SplitFlags): void {
  if (test !== undefined && split !== undefined && split !== 'sessions') {
    throw new InputError(`--test cannot be used with --split ${split}, only with --split sessions`);
  }
  if (repeats && split !== undefined && split !== 'time') {
    throw new InputError(`--repeats cannot be used with --split ${split}, only with --split time or --test`);
  }
  if (folds !== undefined && split !== 'last-basket') throw new InputError('--folds needs --split last-basket');
  if (fold !== undefined && folds === undefined) throw new InputError('--fold needs --folds');
  if (against !== undefined && split === 'sessions') {
    throw new InputError('--against has one list for each user, but --split sessions needs one for each prefix');
  }
}

/** Reads `file`, and holds out part of it unless `--test` names a test file. */
export async function readSplit(file: string, givenFlags: SplitFlags): Promise<EvaluationData> {
  validateSplitFlags(givenFlags);
  const flags = { ...givenFlags, readsPositions: isProtocol(givenFlags.split) };
  const { log, settings, catalog, connections } = await readFileData(file, flags);
  if (log.users.length === 0) {
    throw new InputError(`${file} has no users to test on. To take each order for one, give --columns user=ITS_COLUMN`);
  }
  const context = { settings, now: Date.now(), getProductId: catalog?.getProductId };
  const buildTrainingSet = (events: EventLog): Pick<EvaluationData, 'train' | 'getActivity'> => ({
    train: buildDataset(events, settings, context.now, catalog),
    getActivity: memoize(() => countActivity(events, context)),
  });
  if (flags.test !== undefined) {
    const given = await readEventLog(flags.test, readGivenSettings(flags), createReadOptions(flags));
    const addTimes = (events: EventLog): EventLog =>
      flags.split === 'sessions' ? assignStepTimes(events, 'sessions') : events;
    // A few test ratings may fit a smaller scale than the one that they were given on.
    const { interactions } = aggregateEvents(addTimes(given.log), {
      ...context,
      settings: log.rating ? settings : given.settings,
    });
    return {
      ...buildTrainingSet(addTimes(log)),
      test: interactions,
      split: { kind: flags.split ?? 'given' },
      catalog,
      connections,
    };
  }
  const { folds, fold = '0', split: kind = flags.repeats ? 'time' : undefined } = flags;
  const testUsers = folds === undefined ? undefined : await readTestUsers(folds, fold, createReadOptions(flags));
  const split = isProtocol(kind) ? splitByProtocol(log, context, kind, testUsers) : splitLog(log, context, kind);
  if (flags.saveSplit !== undefined) await saveSplit(split, flags.saveSplit);
  const splitInfo = { kind: split.kind, cutAt: formatTime(split.cutAt) };
  return {
    ...buildTrainingSet(split.train),
    test: aggregateEvents(split.test, context).interactions,
    split: splitInfo,
    catalog,
    connections,
  };
}
