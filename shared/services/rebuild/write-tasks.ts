import type { AlgorithmParameters } from '../../algorithms/registry.ts';
import type { InteractionMatrix } from '../../dataset/interactions.ts';
import { createRange } from '../../math/csr-matrix.ts';
import { IdIndex } from '../../math/id-index.ts';
import { splitRange } from '../../math/split-range.ts';
import { ModelWriter } from '../../storage/model-writer.ts';
import type { PartitionPlan } from '../../training/partitioned/index-shards.ts';
import type { ObjectStore } from '../../training/partitioned/object-store.ts';
import {
  buildPartitionRows,
  buildUserRows,
  countPartition,
  finishItemStatistics,
} from '../../training/partitioned/partition-rows.ts';
import { getModelRowRanges, type RowBlock } from '../../training/row-blocks.ts';
import { type PreparedModel, type RebuildJob, writeRows } from './steps.ts';

const ROWS_PER_TASK = 16_384;
const MIN_TASKS = 8;
/** Keeps a list of tasks within the 256 KB that a state can pass on. */
const MAX_TASKS = 1000;

/** A range of the rows of a whole dataset, of the partitions of the items, or of the blocks of users. */
export type WriteTask = ({ unit: 'rows' } & RowBlock) | { unit: 'partitions' | 'blocks'; start: number; end: number };

function getTaskCount(rowCount: number): number {
  return Math.min(MAX_TASKS, Math.max(MIN_TASKS, Math.ceil(rowCount / ROWS_PER_TASK)));
}

/** Groups consecutive partitions, whose sizes differ, into tasks with about equal numbers of rows. */
function groupPartitions({ items, partitions }: PartitionPlan): WriteTask[] {
  const rowsPerTask = items.length / getTaskCount(items.length);
  const tasks: WriteTask[] = [];
  for (let start = 0, end = 0; start < partitions.length; start = end) {
    for (let rowCount = 0; end < partitions.length && rowCount < rowsPerTask; end++) rowCount += partitions[end].length;
    tasks.push({ unit: 'partitions', start, end });
  }
  return tasks;
}

/** Stores what the Count and Write tasks read, and lists those tasks. There is a `plan` if the history is partitioned. */
export async function storeWriteInputs(
  store: ObjectStore,
  { trained, commonIds }: PreparedModel,
  plan: PartitionPlan | undefined,
): Promise<{ tasks: WriteTask[]; countTasks: number[] }> {
  const { dataset, parameters } = trained;
  await store.put('common-ids', commonIds);
  await store.put('parameters', parameters);
  if (!plan) {
    await store.put('dataset', dataset);
    const tasks = getModelRowRanges(dataset).flatMap(({ listKinds, end }) =>
      splitRange(end, getTaskCount(end)).map((range): WriteTask => ({ unit: 'rows', listKinds, ...range })),
    );
    return { tasks, countTasks: [] };
  }
  await store.put('partition-plan', plan);
  await store.put('predictor', parameters.matrixFactorization);
  const tasks = groupPartitions(plan);
  if (plan.settings.methods.includes('user-based')) {
    await store.put('sample', { ...dataset.interactions, at: undefined, sequences: undefined });
    for (const range of splitRange(plan.blockCount, MAX_TASKS)) tasks.push({ unit: 'blocks', ...range });
  }
  return { tasks, countTasks: [...plan.partitions.keys()] };
}

/** Computes and stores what the rows of one partition need of the history. */
export async function runCountTask(store: ObjectStore, partition: number): Promise<void> {
  await countPartition(store, await store.get('partition-plan'), await store.get('predictor'), partition);
}

/** Builds and writes the rows of `task`. */
export async function runWriteTask(job: RebuildJob, store: ObjectStore, task: WriteTask): Promise<void> {
  const commonIds = await store.get<string[]>('common-ids');
  const parameters = await store.get<AlgorithmParameters>('parameters');
  if (task.unit === 'rows')
    return writeRows(job, { trained: { dataset: await store.get('dataset'), parameters }, commonIds }, [task]);
  const plan = await store.get<PartitionPlan>('partition-plan');
  const writer = new ModelWriter(job.runtime.modelRows, job.run, job.unitsPerSecond);
  const ids = { items: plan.items, users: [], common: new IdIndex(commonIds) };
  const range = createRange(task.start, task.end);
  if (task.unit === 'partitions') {
    const statistics = task.start === 0 && (await finishItemStatistics(store, plan));
    if (statistics) await writer.writeItemStatistics(statistics, ids.items, ids.common);
    for await (const rows of buildPartitionRows(store, plan, parameters, range)) await writer.writeRows(rows, ids);
    return;
  }
  const sample = await store.get<InteractionMatrix>('sample');
  for (const block of range) {
    for await (const rows of buildUserRows(store, plan, sample, block))
      await writer.writeRows(rows, { ...ids, users: rows.users });
  }
}
