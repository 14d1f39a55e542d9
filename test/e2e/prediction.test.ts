import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { buildDataset } from '../../shared/dataset/dataset.ts';
import { toEventLog } from '../../shared/dataset/event-log.ts';
import { resolveSettings } from '../../shared/domain/settings.ts';
import { evaluateRatings } from '../../shared/evaluation/ratings.ts';
import { fit } from '../../shared/index.ts';
import { hashInteger } from '../../shared/math/hash.ts';
import { createInMemoryContext } from '../../shared/training/in-memory-model.ts';
import { trainModel } from '../../shared/training/train-model.ts';
import { FILMS, runJson } from '../support/command.ts';

const films = readFileSync(FILMS, 'utf8')
  .trim()
  .split('\n')
  .slice(1)
  .map((line) => line.split(','))
  .map(([user, item, rating]) => ({ user, item, rating: Number(rating) }));

const ITEMS = [...'abcdefg'];
const createRatingsArbitrary = (rating) =>
  fc.uniqueArray(fc.record({ user: fc.constantFrom(...'uvwxyz'), item: fc.constantFrom(...ITEMS), rating }), {
    selector: ({ user, item }) => user + item,
    minLength: 1,
    maxLength: 40,
    size: 'max',
  });
const halfStars = createRatingsArbitrary(fc.integer({ min: 0, max: 10 }).map((halves) => halves / 2));
const computeSum = (values) => values.reduce((total, value) => total + value, 0);

describe.each([
  ['item-based', 'cosine', [7.036693, 6.957717, 6.858162]],
  ['user-based', 'pearson', [7.972331, 6.443073, 5.549188]],
  ['slope-one', 'auto', [8.147059, 7.178571, 6.166667]],
])("Jack's ratings, %s with %s", (method, measure, expected) => {
  const unseen = ['La La La Land', 'Kong', 'Logan'];
  const expectedRatings = expected.map((rating) => expect.closeTo(rating, 5.7));

  test('from the library', () => {
    const model = fit(films, { measure });
    expect(unseen.map((item) => model.predict('Jack', item, { method }))).toEqual(expectedRatings);
  });

  test('from the command', async () => {
    const flags = ['--user', 'Jack', '--method', method, '--measure', measure];
    const responses = await Promise.all(unseen.map((item) => runJson('predict', FILMS, '--item', item, ...flags)));
    expect(responses.map(({ rating }) => rating)).toEqual(expectedRatings);
  });
});

test('slope one is the reference formula over the kept pairs, in lists and in predictions', async () => {
  const limits = fc.record({ neighbours: fc.integer({ min: 1, max: 7 }), minSupport: fc.integer({ min: 1, max: 3 }) });
  const property = fc.property(halfStars, limits, (events, { neighbours, minSupport }) => {
    const getRating = (user, item) => events.find((event) => event.user === user && event.item === item)?.rating;
    const differences = (from, to) =>
      [...'uvwxyz']
        .map((user) => getRating(user, to) - getRating(user, from))
        .filter((difference) => !Number.isNaN(difference));
    const getNeighbors = (from) =>
      ITEMS.filter((to) => to !== from && differences(from, to).length >= minSupport)
        .sort((a, b) => differences(from, b).length - differences(from, a).length)
        .slice(0, neighbours);
    const ownRatings = events.filter(({ user }) => user === 'u');
    const expected = ITEMS.filter((to) => getRating('u', to) === undefined).flatMap((to) => {
      const estimates = ownRatings.flatMap(({ item, rating }) =>
        getNeighbors(item).includes(to) ? differences(item, to).map((difference) => rating + difference) : [],
      );
      return estimates.length ? [[to, Math.min(5, Math.max(0, computeSum(estimates) / estimates.length))]] : [];
    });
    const model = fit(events, { neighbours, minSupport });
    const listed = model.recommend('u', { method: 'slope-one', fill: false });
    expect(Object.fromEntries(listed.map(({ id, score }) => [id, score]))).toEqual(Object.fromEntries(expected));
    for (const { id, score } of listed) expect(model.predict('u', id, { method: 'slope-one' })).toBe(score);
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test('with a named measure, item-based is the mean of own ratings weighted by positive similarity', async () => {
  const measures = fc.constantFrom('cosine', 'jaccard', 'pearson', 'euclidean');
  const property = fc.property(halfStars, measures, (events, measure) => {
    const model = fit(events, { measure });
    const ownRatings = events.filter(({ user, item }) => user === 'u' && item !== 'a');
    const weights = ownRatings.map(({ item }) => Math.max(0, model.compareItems('a', item)));
    fc.pre(computeSum(weights) > 0);
    expect(model.predict('u', 'a')).toBeCloseTo(
      computeSum(ownRatings.map(({ rating }, index) => rating * weights[index])) / computeSum(weights),
      5,
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test('every prediction is within the scale, for unknown ids and ratings with no variance too', async () => {
  const ratings = fc.oneof(
    halfStars,
    createRatingsArbitrary(fc.constant(0.1)),
    createRatingsArbitrary(fc.constantFrom(0, 5)),
  );
  const property = fc.property(ratings, fc.constantFrom('auto', 'pearson'), (events, measure) => {
    const model = fit(events, { measure });
    const ratings = ['item-based', 'slope-one'].flatMap((method) =>
      ['u', 'nobody'].flatMap((user) => ['a', 'b', 'nothing'].map((item) => model.predict(user, item, { method }))),
    );
    expect(ratings.filter((rating) => !(rating >= 0 && rating <= 5))).toEqual([]);
    if (events.every(({ rating }) => rating === 0.1)) for (const one of ratings) expect(one).toBeCloseTo(0.1, 12);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test.each(['auto', 'cosine'])('with no evidence, %s gives the mean, moved by the item and by the user', (measure) => {
  const model = fit(films, { measure });
  const mean = computeSum(films.map(({ rating }) => rating)) / films.length;
  expect(model.predict('nobody', 'nothing')).toBeCloseTo(mean, 9);
  expect(model.predict('nobody', 'La La La Land')).toBeGreaterThan(mean);
  expect(model.predict('nobody', 'Logan')).toBeLessThan(mean);
  expect(model.predict('Kevin', 'nothing')).toBeGreaterThan(mean);
  expect(model.predict('Lee', 'nothing')).toBeLessThan(mean);
  expect(model.predict('Lee', 'nothing', { method: 'slope-one' })).toBeCloseTo(model.predict('Lee', 'nothing'), 3);
});

test('with no ratings at all, the prediction is the middle of the scale', () => {
  expect(fit([{ user: 'u', item: 'a' }], { ratingScale: [1, 10] }).predict('u', 'a')).toBe(5.5);
});

describe('auto, where two clusters have opposite preferences', () => {
  const random = (seed) => hashInteger(seed + 1) / 2 ** 32;

  /** Noise alone gives an RMSE of 0.29, and biases alone 1.5. */
  function evaluateTwoClusters(users, items, density, toScale = (rating) => rating) {
    const events = Array.from({ length: users * items }, (_, cell) => {
      const [user, item] = [Math.floor(cell / items), cell % items];
      const rating = toScale(((user + item) % 2 ? 4 : 1) + random(cell + 1e6) - 0.5);
      return { user: `u${user}`, item: `i${item}`, type: 'rating', rating };
    }).filter((_, cell) => random(cell) < density);
    const settings = resolveSettings({ ratingScale: [toScale(0), toScale(5)] });
    const [train, test] = [false, true].map((heldOut) => events.filter((_, row) => (row % 5 === 4) === heldOut));
    const toDataset = (part) => buildDataset(toEventLog(part), settings, 0);
    return {
      train,
      test,
      settings,
      errors: evaluateRatings(
        createInMemoryContext(trainModel(toDataset(train), { algorithms: ['matrixFactorization'] })),
        toDataset(test).interactions,
        'item-based',
      ),
    };
  }

  test.each([
    [12, 8, 1],
    [30, 12, 0.7],
    [300, 200, 0.08],
  ])('learns them from %i users and %i items', (users, items, density) => {
    expect(evaluateTwoClusters(users, items, density).errors.rmse).toBeLessThan(0.5);
  });

  test('gives the same on any scale', () => {
    const { rmse } = evaluateTwoClusters(30, 12, 0.7).errors;
    expect(evaluateTwoClusters(30, 12, 0.7, (rating) => rating * 20 - 50).errors.rmse / 20).toBeCloseTo(rmse, 4);
    expect(evaluateTwoClusters(30, 12, 0.7, (rating) => 1e9 + rating / 100).errors.rmse * 100).toBeCloseTo(rmse, 4);
  });

  test('is evaluated on what is served, over every test rating, in any order of events', () => {
    const { train, test, settings, errors } = evaluateTwoClusters(200, 40, 0.04);
    expect(test.some(({ user }) => !train.some((event) => event.user === user))).toBe(true);
    const model = fit(train.toReversed(), settings);
    const differences = test.map(({ user, item, rating }) => Math.abs(model.predict(user, item) - rating));
    expect(errors).toEqual({
      rmse: expect.closeTo(
        Math.sqrt(computeSum(differences.map((difference) => difference * difference)) / test.length),
        12,
      ),
      mae: expect.closeTo(computeSum(differences) / test.length, 12),
      ratings: test.length,
    });
  });
});
