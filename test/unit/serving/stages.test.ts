import { expect, test } from 'vitest';
import { iterateTopSums } from '../../../shared/algorithms/neighbor-sums.ts';
import { ServingWorkspace } from '../../../shared/algorithms/serving-workspace.ts';
import { Catalog } from '../../../shared/domain/catalog/catalog.ts';
import { toItemPatch } from '../../../shared/domain/catalog/item.ts';
import { CatalogView } from '../../../shared/serving/catalog-view.ts';
import { CandidateFilter } from '../../../shared/serving/filter.ts';
import { Paginator } from '../../../shared/serving/paginate.ts';
import { BoostRanker } from '../../../shared/serving/rank.ts';
import { CategoryCap } from '../../../shared/serving/rules.ts';

const ITEMS = [
  { id: 'A', categories: ['shoes'] },
  { id: 'A1', parent: 'A' },
  { id: 'B', categories: ['shoes'] },
  { id: 'C', categories: ['hats'] },
  { id: 'D', hidden: true },
];
const catalog = new Catalog(ITEMS.map((item) => toItemPatch(item)));
const createView = (query = {}) => new CatalogView(catalog, query, false);
const createCandidate = (id, score = 1, boostFactor = 1) => ({ id, score, boostFactor, source: 'popular' });
const getIds = (entries) => Array.from(entries, ({ id }) => id);

test('retrieve: interleaved iterations on one model keep separate sums', () => {
  const ids = ['A', 'B', 'C'];
  const model = { items: { ids, indexOf: (id) => ids.indexOf(id) }, workspace: new ServingWorkspace() };
  const iterateScores = (scores) => {
    const lists = [{ index: Int32Array.of(0, 1, 2), score: Float32Array.from(scores) }];
    return iterateTopSums(model, { ids: ['X'], weights: [1], lists }, { candidateCount: 1, excludedIds: new Set() });
  };
  const first = iterateScores([3, 2, 1]);
  expect(first.next().value).toEqual({ id: 'A', score: 3 });
  expect(getIds(iterateScores([4, 5, 6]))).toEqual(['C', 'B', 'A']);
  expect([...first]).toEqual([
    { id: 'B', score: 2 },
    { id: 'C', score: 1 },
  ]);
});

test.each([
  [false, ['A', 'C']],
  [true, ['A1', 'A', 'C']],
])('filter: rejects excluded and hidden items (keepsVariants %s)', (keepsVariants, expected) => {
  const filter = new CandidateFilter(catalog, createView(), keepsVariants);
  filter.exclude(['B']);
  const accepted = ['A1', 'A', 'B', 'C', 'D'].flatMap((id) => filter.accept({ id, score: 1 }, {}) ?? []);
  expect(getIds(accepted)).toEqual(expected);
});

test('rank: holds a candidate until no boosted one can outrank it, and puts demoted ones last', () => {
  const ranker = new BoostRanker(createView({ boost: ['2:id=B'] }).boosts);
  ranker.pushDemoted(createCandidate('D', 100, 2));
  expect(ranker.push(createCandidate('A', 10))).toEqual([]);
  expect(getIds(ranker.push(createCandidate('B', 8, 2)))).toEqual(['B']);
  expect(getIds([...ranker.push(createCandidate('C', 1)), ...ranker.takeAll()])).toEqual(['A', 'C', 'D']);
});

test('rules: the category cap blocks the other items of a full category', () => {
  const cap = new CategoryCap(createView(), { maxPerCategory: 1 });
  expect(cap.accept('A')).toBe(true);
  expect([...'ABC'].map((id) => cap.isBlocked(id))).toEqual([false, true, false]);
  expect([...'BC'].map((id) => cap.accept(id))).toEqual([false, true]);
});

test('paginate: skips the ids of earlier pages in any order, and gives no cursor on the last page', () => {
  const firstPage = new Paginator({ n: 2 });
  firstPage.append([...'ABCD'].map((id) => ({ id })));
  const secondPage = new Paginator({ n: 2, cursor: firstPage.getNextCursor() });
  secondPage.append([...'DBCA'].map((id) => ({ id })));
  expect([getIds(firstPage.entries), getIds(secondPage.entries)]).toEqual([
    ['A', 'B'],
    ['D', 'C'],
  ]);
  expect(secondPage.getNextCursor()).toBeUndefined();
});
