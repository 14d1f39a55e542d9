import { fileURLToPath } from 'node:url';
import { createCosineBuilder, getContentListLength } from '../shared/algorithms/content/content-neighbors.ts';
import { buildContentFeatures, type FeatureMatrix } from '../shared/algorithms/content/features.ts';
import { Catalog } from '../shared/domain/catalog/catalog.ts';
import type { Item } from '../shared/domain/catalog/item.ts';
import { resolveSettings } from '../shared/domain/settings.ts';
import { createRange, transpose } from '../shared/math/csr-matrix.ts';
import type { NeighborList } from '../shared/math/neighbor-list.ts';
import { ROWS_PER_BLOCK } from '../shared/training/row-blocks.ts';
import type { Measurement } from './measurement.ts';
import { runJson } from './programs.ts';
import { createSeededRandom } from './synthetic.ts';

const SMALL_ITEM_COUNT = 20_000;
const LARGE_ITEM_COUNT = 200_000;
const RUNS = 3;
const LIST_LENGTH = getContentListLength(resolveSettings());
/** The number of lists that are compared with an exhaustive search. */
const SAMPLE_SIZE = 200;

type DescribeItem = (random: () => number) => Omit<Item, 'id'>;

const CATALOGS: Record<string, DescribeItem> = {
  skewed: (random) => {
    const drawLogUniform = (count: number): number => Math.floor(count ** random());
    return {
      title: Array.from({ length: 6 }, () => `w${drawLogUniform(50_000)}`).join(' '),
      categories: [`c${drawLogUniform(20)} > d${drawLogUniform(30)}`],
      attributes: { brand: `b${drawLogUniform(2000)}`, price: Math.round(5 * 100 ** random()) },
    };
  },
  uniform: (random) => ({
    title: Array.from({ length: 3 }, () => `w${Math.floor(20_000 * random())}`).join(' '),
    categories: [`c${Math.floor(200 * random())}`],
  }),
};

interface ContentResult {
  seconds: number;
  /** The sum of the sampled lists' scores, and that of the exact lists. */
  scoreSum: number;
  exactScoreSum: number;
}

function createCatalog(shape: string, itemCount: number): Catalog {
  const random = createSeededRandom(1);
  return new Catalog(Array.from({ length: itemCount }, (_, index) => ({ id: `${index}`, ...CATALOGS[shape](random) })));
}

function buildAllLists(catalog: Catalog, ids: string[]): { features: FeatureMatrix; lists: NeighborList[] } {
  const features = buildContentFeatures(ids, catalog);
  const buildLists = createCosineBuilder(features, LIST_LENGTH);
  const lists: NeighborList[] = [];
  for (let start = 0; start < ids.length; start += ROWS_PER_BLOCK) {
    lists.push(...buildLists(createRange(start, Math.min(ids.length, start + ROWS_PER_BLOCK))));
  }
  return { features, lists };
}

const computeSum = (values: Float32Array | Float64Array): number =>
  values.values().reduce((sum, value) => sum + value, 0);

function sumExactScores(features: FeatureMatrix, rows: number[]): number {
  const { rowOffsets, columnIndices, values } = transpose(features) as FeatureMatrix;
  let sum = 0;
  for (const row of rows) {
    const scores = new Float64Array(features.rowCount);
    for (let own = features.rowOffsets[row]; own < features.rowOffsets[row + 1]; own++) {
      const feature = features.columnIndices[own];
      for (let entry = rowOffsets[feature]; entry < rowOffsets[feature + 1]; entry++) {
        scores[columnIndices[entry]] += features.values[own] * values[entry];
      }
    }
    scores[row] = 0;
    sum += computeSum(scores.sort().subarray(-LIST_LENGTH));
  }
  return sum;
}

function measureCatalog(shape: string, itemCount: number): ContentResult {
  // Code that runs from source looks up its WebAssembly binary on first use, which a bundle does not.
  const pair = createCatalog(shape, 2);
  buildAllLists(pair, pair.products());
  const catalog = createCatalog(shape, itemCount);
  const ids = catalog.products();
  const startUsage = process.cpuUsage();
  const { features, lists } = buildAllLists(catalog, ids);
  const seconds = process.cpuUsage(startUsage).user / 1e6;
  const rows = Array.from({ length: SAMPLE_SIZE }, (_, index) => (index * itemCount) / SAMPLE_SIZE);
  const scoreSum = rows.reduce((sum, row) => sum + computeSum(lists[row].score), 0);
  return { seconds, scoreSum, exactScoreSum: sumExactScores(features, rows) };
}

/** Every item's content neighbors at two catalog sizes, in user CPU time, each in a new process. Then the lists' quality. */
export function benchContent(): Measurement[] {
  return Object.keys(CATALOGS).flatMap((shape) => {
    const runInProcess = (itemCount: number): ContentResult =>
      runJson(process.execPath, fileURLToPath(import.meta.url), shape, itemCount);
    const runs = Array.from({ length: RUNS }, () => [SMALL_ITEM_COUNT, LARGE_ITEM_COUNT].map(runInProcess));
    const getMinSeconds = (size: number): number => Math.min(...runs.map((results) => results[size].seconds));
    const timing = {
      workload: `Content neighbors, ${shape}, ${LARGE_ITEM_COUNT} items`,
      ours: getMinSeconds(1),
      baseline: `${SMALL_ITEM_COUNT} items`,
      theirs: getMinSeconds(0),
      unit: 'CPU s',
      goal: 'at most 12x',
    };
    const qualities = [SMALL_ITEM_COUNT, LARGE_ITEM_COUNT].map((itemCount, size) => ({
      workload: `Sum of ${SAMPLE_SIZE} lists' scores, ${shape}, ${itemCount} items`,
      ours: runs[0][size].scoreSum,
      baseline: 'exhaustive search',
      theirs: runs[0][size].exactScoreSum,
      unit: '',
      goal: 'near 1x',
    }));
    return [timing, ...qualities];
  });
}

if (import.meta.main) console.log(JSON.stringify(measureCatalog(process.argv[2], Number(process.argv[3]))));
