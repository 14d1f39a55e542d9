import { isDeepStrictEqual } from 'node:util';
import type { Worker } from 'node:worker_threads';
import { afterEach, beforeEach, describe, expect, type MockInstance, onTestFinished, test, vi } from 'vitest';
import { ITEM_LIST_KINDS, USER_LIST_KINDS } from '../../shared/algorithms/registry.ts';
import { buildDataset } from '../../shared/dataset/dataset.ts';
import { toEventLog } from '../../shared/dataset/event-log.ts';
import { Catalog } from '../../shared/domain/catalog/catalog.ts';
import { NAMED_MEASURES, resolveSettings } from '../../shared/domain/settings.ts';
import { hashInteger } from '../../shared/math/hash.ts';
import { buildModelTables } from '../../shared/training/build-model-tables.ts';
import { createBlockBuilder } from '../../shared/training/row-blocks.ts';
import { trainModel } from '../../shared/training/train-model.ts';
import { buildInBlocks } from '../../shared/training/workers/build-blocks.ts';

const ROW_COUNT = 200;
const events = Array.from({ length: 6000 }, (_, index) => {
  const [user, item] = [`u${index % ROW_COUNT}`, `i${hashInteger(index) % ROW_COUNT}`];
  if (index % 7 === 0) return { user, item, type: 'purchase', order: user };
  return { user, item, type: 'rating', rating: 1 + (hashInteger(~index) % 5) };
});
const trainWithMeasure = (measure) =>
  trainModel(buildDataset(toEventLog(events), resolveSettings({ measure, neighbours: 20 }), 0));
const blocks = [ITEM_LIST_KINDS, USER_LIST_KINDS].flatMap((listKinds) =>
  Array.from({ length: ROW_COUNT / 2 }, (_, index) => ({ listKinds, start: 2 * index, end: 2 * index + 2 })),
);

let workers: Worker[];
let clock: MockInstance;
const recordWorker = (worker) => workers.push(worker);
const getRunningWorkers = () => workers.filter(({ threadId }) => threadId !== -1);

beforeEach(() => {
  workers = [];
  process.on('worker', recordWorker);
  // Every block appears to take a second, so the workers start.
  let time = 0;
  clock = vi.spyOn(performance, 'now').mockImplementation(() => (time += 1000));
});

afterEach(() => {
  process.off('worker', recordWorker);
  clock.mockRestore();
});

const toPlainArrays = ({ block, lists }) => ({
  block,
  lists: lists.flat().map(({ index, score, extra }) => [[...index], [...score], [...(extra ?? [])]]),
});

test.each(['auto', ...NAMED_MEASURES])(
  '%s gives the same rows, in order, on any number of threads',
  async (measure) => {
    const model = trainWithMeasure(measure);
    const expected = blocks.map(createBlockBuilder(model)).map(toPlainArrays);
    for (const threads of [1, 2, 4]) {
      workers = [];
      expect((await Array.fromAsync(buildInBlocks(model, blocks, threads))).map(toPlainArrays)).toEqual(expected);
      expect(workers).toHaveLength(threads - 1);
      expect(getRunningWorkers()).toEqual([]);
    }
  },
);

test('a short job starts no threads', async () => {
  clock.mockReturnValue(0);
  expect(await Array.fromAsync(buildInBlocks(trainWithMeasure('cosine'), blocks, 4))).toHaveLength(blocks.length);
  expect(workers).toEqual([]);
});

test('the threads build a bounded number of blocks ahead of the consumer, and terminate when it stops', async () => {
  let submittedCount = 0;
  function* countBlocks() {
    for (const block of blocks) {
      submittedCount++;
      yield block;
    }
  }
  let consumedCount = 0;
  for await (const _ of buildInBlocks(trainWithMeasure('cosine'), countBlocks(), 2)) {
    expect(submittedCount - ++consumedCount).toBeLessThanOrEqual(32);
    if (consumedCount === 80) break;
  }
  expect(workers).toHaveLength(1);
  expect(getRunningWorkers()).toEqual([]);
});

test('an error in a worker reaches the consumer', async () => {
  const [first, ...rest] = blocks;
  const invalidBlocks = [first, { ...first, listKinds: ['unknown'] }, ...rest];
  const error = await Array.fromAsync(buildInBlocks(trainWithMeasure('cosine'), invalidBlocks, 3)).catch(
    (thrown) => thrown,
  );
  expect(error.stack).toMatch(/list kind "unknown"[\s\S]*worker\.js/);
  expect(getRunningWorkers()).toEqual([]);
});

test('a worker that dies is an error', async () => {
  process.once('worker', (worker) => worker.terminate());
  await expect(Array.fromAsync(buildInBlocks(trainWithMeasure('cosine'), blocks, 3))).rejects.toThrow(
    'A worker thread stopped',
  );
  expect(getRunningWorkers()).toEqual([]);
});

describe('a whole model, whose ranker trains beside the rows', () => {
  const likes = Array.from({ length: 22_000 }, (_, index) => ({
    user: `u${index % 2000}`,
    item: `i${100 * (index % 5) + (hashInteger(index) % 100)}`,
    type: 'like',
  })).concat(Array.from({ length: 2000 }, (_, user) => ({ user: `u${user}`, item: 'bag', type: 'like' })));
  const catalog = new Catalog(Array.from({ length: 500 }, (_, item) => ({ id: `i${item}`, title: `word${item % 9}` })));
  const dataset = buildDataset(toEventLog(likes), resolveSettings({ neighbours: 10 }), 0, catalog);

  test('is the same on any number of threads', async () => {
    const expected = await buildModelTables(dataset, { catalog, threadCount: 1 });
    expect(workers).toEqual([]);
    expect(expected.parameters.itemKnn.tuning.description).toContain('content');
    for (const threadCount of [2, 5]) {
      const onProgress = vi.fn();
      const actual = await buildModelTables(dataset, { catalog, threadCount, onProgress });
      expect(isDeepStrictEqual(actual, expected)).toBe(true);
      expect(onProgress.mock.calls.some(([{ algorithm, fraction }]) => algorithm === 'itemKnn' && fraction > 0.5)).toBe(
        true,
      );
    }
    expect(workers).toHaveLength(1 + 4);
    expect(getRunningWorkers()).toEqual([]);
  });

  test.each([
    ['fits the ranker', 1],
    ['only collects examples', 2],
  ])('fails if the thread that %s dies', async (_, workerNumber) => {
    const terminateWorker = (worker) => workers.length === workerNumber && worker.terminate();
    process.on('worker', terminateWorker);
    onTestFinished(() => void process.off('worker', terminateWorker));
    await expect(buildModelTables(dataset, { threadCount: 3 })).rejects.toThrow('A worker thread stopped');
    expect(getRunningWorkers()).toEqual([]);
  });
});
