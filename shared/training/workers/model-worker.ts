import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import type { TrainedRanker } from '../../algorithms/algorithm.ts';
import type { Dataset } from '../../dataset/dataset.ts';
import type { PackedLists } from '../packed-lists.ts';
import type { FoldExamples } from '../ranker/collect-examples.ts';
import type { FoldShard } from '../ranker/train-ranker.ts';
import type { RowBlock } from '../row-blocks.ts';
import type { TrainedModel } from '../train-model.ts';

/** Workers start after this much build time, so that a small job never pays their startup cost. */
const WORKER_START_DELAY_MS = 150;
/** From this many interactions, workers start at once and initialize in parallel with the main thread. */
const LARGE_INTERACTION_COUNT = 2_000_000;
/** Keeps a worker busy while the main thread builds a block itself. */
export const MAX_QUEUED_BLOCKS = 3;

/** Whether workers should start on the rows of `dataset`, after the main thread has built some for `buildTimeMs`. */
export function shouldStartWorkers({ interactions }: Dataset, buildTimeMs: number): boolean {
  return interactions.itemIndices.length >= LARGE_INTERACTION_COUNT || buildTimeMs > WORKER_START_DELAY_MS;
}

/** A message to worker.ts, which answers each `job` with one `result`, in order. */
export type WorkerRequest =
  | { update: Partial<TrainedModel> }
  | { otherFolds: FoldExamples[] }
  | { job: 'collectFolds' | 'trainRanker'; shard: FoldShard }
  | { job: 'buildBlock'; block: RowBlock };
export type WorkerResponse = { progress: number } | { result: unknown };

/** A thread that runs the bundle of worker.ts. Once it has failed, every job rejects. */
export class ModelWorker {
  private readonly thread: Worker;
  private readonly pendingJobs: PromiseWithResolvers<unknown>[] = [];
  private firstError?: Error;
  private onProgress?: (fraction: number) => void;

  /** Arrays of `model` outside shared memory are copied. */
  constructor(model: TrainedModel) {
    const path = createRequire(import.meta.url).resolve(process.env.ALSOLIKED_WORKER ?? '#worker');
    this.thread = new Worker(path, { execArgv: [] });
    this.thread.on('message', (response: WorkerResponse) =>
      'result' in response ? this.pendingJobs.shift()?.resolve(response.result) : this.onProgress?.(response.progress),
    );
    this.thread.on('error', (error: Error) => this.rejectJobs(error));
    this.thread.on('messageerror', (error) => this.rejectJobs(error));
    this.thread.on('exit', (code) => this.rejectJobs(new Error(`A worker thread stopped with exit code ${code}`)));
    this.updateModel(model);
  }

  get pendingJobCount(): number {
    return this.pendingJobs.length;
  }

  /** Sets the given fields of the model for later jobs. */
  updateModel(update: Partial<TrainedModel>): void {
    this.postRequest({ update });
  }

  /** Resolves to the examples of `shard`. The model's content similarity must be trained. */
  collectFolds(shard: FoldShard): Promise<FoldExamples[]> {
    return this.submitJob({ job: 'collectFolds', shard });
  }

  /**
   * Collects the examples of `shard`, and fits the ranker to them and to `otherFolds`, which has every other shard's.
   * Submit no other job until it settles.
   */
  async trainRanker(
    shard: FoldShard,
    otherFolds: Promise<FoldExamples[]>,
    onProgress: (fraction: number) => void,
  ): Promise<TrainedRanker> {
    this.onProgress = onProgress;
    const [ranker] = await Promise.all([
      this.submitJob<TrainedRanker>({ job: 'trainRanker', shard }),
      otherFolds.then((folds) => this.postRequest({ otherFolds: folds })),
    ]);
    return ranker;
  }

  /** Resolves to the lists of each of `block.listKinds`. */
  buildBlock(block: RowBlock): Promise<PackedLists[]> {
    return this.submitJob({ job: 'buildBlock', block });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.thread.terminate();
  }

  private postRequest(request: WorkerRequest): void {
    this.thread.postMessage(request);
  }

  private submitJob<Result>(request: WorkerRequest): Promise<Result> {
    if (this.firstError) return Promise.reject(this.firstError);
    const job = Promise.withResolvers<unknown>();
    this.pendingJobs.push(job);
    this.postRequest(request);
    return job.promise as Promise<Result>;
  }

  private rejectJobs(error: Error): void {
    this.firstError ??= error;
    for (const { reject } of this.pendingJobs.splice(0)) reject(this.firstError);
  }
}
