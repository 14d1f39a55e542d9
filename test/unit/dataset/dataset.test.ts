import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildDataset, buildRatingMatrix, buildUserMatrix } from '../../../shared/dataset/dataset.ts';
import { toEventLog } from '../../../shared/dataset/event-log.ts';
import { LIKED } from '../../../shared/dataset/interactions.ts';
import { resolveSettings } from '../../../shared/domain/settings.ts';
import { transpose } from '../../../shared/math/csr-matrix.ts';

const log = toEventLog(['ax', 'ay', 'ay', 'by'].map(([user, item]) => ({ user, item, type: 'like' })));

test('the transpose from aggregation is reused, also in a copy such as a worker thread receives', () => {
  const dataset = structuredClone(buildDataset(log, resolveSettings({ minUserSupport: 1 }), 0));
  expect(transpose(buildUserMatrix(dataset, LIKED))).toBe(dataset.interactions.transposed);
  expect([...dataset.interactions.transposed.columnIndices]).toEqual([0, 0, 1]);
});

test('that transpose is not reused for a matrix that omits a user', () => {
  const dataset = buildDataset(log, resolveSettings({ minUserSupport: 2 }), 0);
  expect([...transpose(buildUserMatrix(dataset, LIKED)).columnIndices]).toEqual([0, 0]);
});

test('undated ratings give the same matrices as the same ratings with one date', async () => {
  const event = fc.record({ user: fc.nat(5).map(String), item: fc.nat(5).map(String), rating: fc.nat(10) });
  const property = fc.property(fc.array(event, { minLength: 1 }), fc.constantFrom(1, 3), (events, minUserSupport) => {
    const settings = resolveSettings({ ratingScale: [0, 10], minUserSupport });
    const [undated, dated] = [undefined, 1].map((at) => {
      const dataset = buildDataset(toEventLog(events.map((rated) => ({ ...rated, type: 'rating', at }))), settings, 1);
      const matrices = [buildRatingMatrix(dataset), buildUserMatrix(dataset, LIKED)];
      const { flags, strength, rating, transposed } = dataset.interactions;
      expect(transposed === undefined).toBe(at !== undefined);
      return [
        flags,
        strength,
        rating,
        ...matrices.flatMap((matrix) => [{ ...matrix, transposed: undefined }, transpose(matrix)]),
      ];
    });
    expect(undated).toEqual(dated);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
