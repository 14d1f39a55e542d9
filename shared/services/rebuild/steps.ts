import { listDescribedProducts } from '../../algorithms/content/new-items.ts';
import type { ItemStatistics } from '../../algorithms/ranker/item-statistics.ts';
import { type AlgorithmParameters, getAlgorithmMetadata } from '../../algorithms/registry.ts';
import { buildTrendingRanking, rankByLikes } from '../../dataset/popularity.ts';
import { buildRecentRanking } from '../../dataset/popularity-window.ts';
import { summarizeDataset } from '../../dataset/summary.ts';
import type { Catalog } from '../../domain/catalog/catalog.ts';
import { getTrainingSettings } from '../../domain/training-settings.ts';
import type { Traffic } from '../../evaluation/online/traffic.ts';
import { createRange } from '../../math/csr-matrix.ts';
import { IdIndex } from '../../math/id-index.ts';
import type { PublishedModel, Run } from '../../storage/control.ts';
import { DamagedDataError, ModelReplacedError } from '../../storage/errors.ts';
import { ModelReader } from '../../storage/model-reader.ts';
import { ModelWriter } from '../../storage/model-writer.ts';
import { collectGarbage } from '../../training/collect-garbage.ts';
import type { StoredRanker } from '../../training/ranker/train-ranker.ts';
import { type BuiltRows, type RowBlock, splitIntoBlocks } from '../../training/row-blocks.ts';
import { type TrainedModel, trainModel } from '../../training/train-model.ts';
import { buildInBlocks } from '../../training/workers/build-blocks.ts';
import type { Runtime } from '../runtime.ts';
import { describeError, putControlStates, putState } from '../telemetry.ts';
import { computeFingerprint } from './fingerprint.ts';
import type { MergedHistory } from './history.ts';
import { abandon, publishModel } from './lease.ts';
import { publishReports } from './reports.ts';
import { commitScan, type ScanCommit } from './scan-plan.ts';

// The steps of a rebuild. One function runs them in sequence; Step Functions runs the same ones in parallel.

export interface RebuildJob {
  runtime: Runtime;
  run: Run;
  /** A hash of the running code. */
  codeHash: string;
  threads: number;
  memoryMb: number;
  /** This process's rate limit for model rows, in write units. */
  unitsPerSecond: number;
}

export interface PreparedModel {
  trained: TrainedModel;
  /** The ids of the first popular page. */
  commonIds: string[];
  model: PublishedModel;
}

/** Reads the catalog, and compacts its log if no request has. */
export async function readCatalog({ runtime }: RebuildJob): Promise<Catalog> {
  const catalog = await runtime.catalog.read();
  await runtime.catalog.compact();
  return catalog;
}

/** Returns the ranker of `live` for reuse, unless other code trained it or its row is unreadable. */
async function readPreviousRanker(
  { runtime, codeHash }: RebuildJob,
  live?: PublishedModel,
): Promise<StoredRanker | undefined> {
  if (live?.codeHash !== codeHash || !live.metadata.tuning) return undefined;
  try {
    return { tuning: live.metadata.tuning, ranker: await new ModelReader(runtime.modelRows, live).readRanker() };
  } catch (error) {
    if (error instanceof DamagedDataError || error instanceof ModelReplacedError) return undefined;
    throw error;
  }
}

/** Publishes the reports of a finished scan, and commits its snapshot. It empties `traffic`, to free its memory. */
export async function finishScan(job: RebuildJob, commit: ScanCommit | undefined, traffic: Traffic[]): Promise<void> {
  await publishReports(job.runtime, traffic.splice(0), job.run.startedAt);
  await commitScan(job, commit);
}

/**
 * Trains the parameters, and writes the rankings and the summary. Returns undefined if the live model's rows are up to
 * date.
 *
 * @throws TrainingDeadlineError if training passes `deadline`, in epoch milliseconds.
 */
export async function prepareModel(
  job: RebuildJob,
  catalog: Catalog,
  history: MergedHistory,
  deadline: number,
): Promise<PreparedModel | undefined> {
  const { runtime, run, codeHash, memoryMb } = job;
  const { live } = await runtime.control.readOrRecover();
  const { dataset, eventCounts: merged, datasetCounts } = history;
  const resumeFrom: AlgorithmParameters = {};
  const fingerprint = computeFingerprint(dataset, [codeHash, history.digest ?? ''], (name) =>
    Object.assign(resumeFrom, trainModel(dataset, { algorithms: [name], resumeFrom, catalog, deadline }).parameters),
  );
  const isUpToDate = !run.requested && live?.fingerprint === fingerprint;
  const writer = new ModelWriter(runtime.modelRows, isUpToDate ? live : run, job.unitsPerSecond);
  await writer.writeTrendingAndSummary(
    buildTrendingRanking(merged),
    summarizeDataset(dataset, datasetCounts, merged, catalog),
  );
  await writer.writeTrendCounts(merged);
  if (isUpToDate) return undefined;

  if (runtime.settings.methods.includes('content')) await writer.writeDescribedProducts(listDescribedProducts(catalog));
  const popularPages = rankByLikes(dataset.interactions.items, datasetCounts.likes, datasetCounts.dislikes);
  const commonIds = popularPages[0]?.ids ?? [];
  await writer.writePopular(popularPages);
  await writer.writeActivity(merged.activity, buildRecentRanking(merged.activity));
  // Frees the tables' memory for training.
  merged.activity.clear();
  collectGarbage();
  const previousRanker = await readPreviousRanker(job, live);
  const trained = trainModel(dataset, { resumeFrom, catalog, previousRanker, memoryMb, deadline });
  const { ranker, ...parameters } = getAlgorithmMetadata(trained.parameters);
  if (ranker) await writer.writeRanker(ranker);
  const metadata = {
    ...parameters,
    hasRatings: history.hasRatings,
    popularPages: popularPages.length,
  };
  const { version, slot, startedAt } = run;
  const tunedBy =
    metadata.tuning && (metadata.tuning === previousRanker?.tuning ? live?.tunedBy : { version, startedAt });
  const settings = getTrainingSettings(dataset.settings);
  const hasRanker = ranker && true;
  return {
    trained,
    commonIds,
    model: { version, slot, startedAt, fingerprint, codeHash, settings, tunedBy, hasRanker, metadata },
  };
}

/** Writes the ranker's statistics of the items of the model, if it has any. */
export async function writeItemStatistics(
  { runtime, run, unitsPerSecond }: RebuildJob,
  { trained, commonIds }: PreparedModel,
  statistics: ItemStatistics | undefined,
): Promise<void> {
  if (!statistics) return;
  const writer = new ModelWriter(runtime.modelRows, run, unitsPerSecond);
  await writer.writeItemStatistics(statistics, trained.dataset.interactions.items, new IdIndex(commonIds));
}

export async function writeRows(
  { runtime, run, threads, unitsPerSecond }: RebuildJob,
  { trained, commonIds }: Omit<PreparedModel, 'model'>,
  ranges: RowBlock[],
  onBlock?: (built: BuiltRows) => Promise<void>,
): Promise<void> {
  const writer = new ModelWriter(runtime.modelRows, run, unitsPerSecond);
  const { interactions } = trained.dataset;
  const common = new IdIndex(commonIds);
  for await (const { block, lists } of buildInBlocks(trained, splitIntoBlocks(...ranges), threads)) {
    const built = { listKinds: block.listKinds, rows: createRange(block.start, block.end), lists };
    await writer.writeRows(built, { ...interactions, common });
    await onBlock?.(built);
  }
}

export async function finishRebuild(
  { runtime, run, unitsPerSecond }: RebuildJob,
  model: PublishedModel | undefined,
): Promise<void> {
  const { control, telemetry, modelRows } = runtime;
  const { before, after } = await control.update((current) => publishModel(current, run, model));
  telemetry.putMetric('RebuildSucceeded', 1);
  putControlStates(telemetry, after);
  const seconds = (Date.now() - run.startedAt) / 1000;
  telemetry.log('INFO', model ? 'Published a model' : 'The model is up to date', {
    version: after.live?.version,
    seconds,
  });
  if (after.requestedAt) await runtime.launchRebuild?.();
  if (!model) return;
  // Finding stale rows reads the whole table. An incremental rebuild leaves them, unless they may name users.
  const isIncremental = (after.snapshot?.fullScanAt ?? run.startedAt) < run.startedAt;
  const [hasUserRows, hadUserRows] = [model, before.previous].map((m) => m?.settings?.methods.includes('user-based'));
  if (isIncremental && !hasUserRows && !hadUserRows) return;
  const unusedSlot = hasUserRows || after === before ? undefined : before.previous?.slot;
  // Stale rows are never read, so a later rebuild in this slot can try again.
  await new ModelWriter(modelRows, run, unitsPerSecond).deleteStaleRows(unusedSlot).catch((error) => {
    telemetry.log('ERROR', 'Rows of older models could not be removed', describeError(error));
  });
}

/** Releases the lease and records the error. False when a rollback or another run has superseded this one. */
export async function failRebuild(
  { control, telemetry, launchRebuild }: Runtime,
  run: Run,
  error: unknown,
): Promise<boolean> {
  const errorFields = describeError(error);
  const change = await control
    .update((current) => abandon(current, run.version, errorFields.error))
    .catch(() => undefined);
  // The control row decides, not `error`: a Map state reports its own error instead of its child's.
  if (change && change.after === change.before) {
    telemetry.log('INFO', 'The rebuild no longer holds the lease', { version: run.version, error: errorFields.error });
    putControlStates(telemetry, change.after);
    return false;
  }
  putState(telemetry, 'RebuildFailedState', true);
  telemetry.log('ERROR', 'The rebuild failed', { version: run.version, ...errorFields });
  if (change?.after.requestedAt) await launchRebuild?.();
  return true;
}
