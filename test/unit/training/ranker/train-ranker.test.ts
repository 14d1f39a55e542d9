import { describe, expect, test } from 'vitest';
import { buildDataset } from '../../../../shared/dataset/dataset.ts';
import { toEventLog } from '../../../../shared/dataset/event-log.ts';
import { toEvent } from '../../../../shared/domain/events/event.ts';
import { resolveSettings } from '../../../../shared/domain/settings.ts';
import { memoize } from '../../../../shared/math/memoize.ts';
import { decodeRanker, encodeRanker } from '../../../../shared/training/ranker-codec.ts';
import { trainModel } from '../../../../shared/training/train-model.ts';
import { createSeededRandom, generateEvents, shuffle } from '../../../fixtures/synthetic-events.ts';

function trainRanker(events, overrides = {}, options = {}) {
  const settings = resolveSettings(overrides);
  const log = toEventLog(events.map((event) => toEvent(event, settings, Date.now())));
  const dataset = buildDataset(log, settings, Date.now());
  return trainModel(dataset, { algorithms: ['itemKnn'], ...options }).parameters.itemKnn;
}

const generateShop = (options = {}) => generateEvents({ users: 200, each: 10, ...options });
const shop = generateShop();
const getTrained = memoize(() => trainRanker(shop));

test('beats the most popular items on validation users', () => {
  const { validation } = getTrained().tuning;
  expect(validation).toMatchObject({ k: 20, users: expect.any(Number) });
  expect(validation.recall).toBeGreaterThan(1.5 * validation.popular.recall);
});

test('does not depend on the order or repetition of events', () => {
  expect(trainRanker(shuffle([...shop, ...shop.slice(0, 999)]))).toEqual(getTrained());
});

test('does not depend on the memory from 1,024 MB up', () => {
  const { tuning, ranker } = getTrained();
  expect(trainRanker(shop, {}, { memoryMb: 1024 })).toMatchObject({ tuning, ranker });
});

test('chooses the most popular items where histories predict nothing', () => {
  const random = createSeededRandom();
  const events = Array.from({ length: 1500 }, (_, row) => ({ user: row % 150, item: Math.floor(random() ** 3 * 60) }));
  expect(trainRanker(events).tuning.description).toMatch(/^the most popular items/);
});

test('learns the order of events only if enough of them are dated', () => {
  const dated = generateShop({ dated: true, seed: 2 });
  expect(trainRanker([...shop, ...dated.slice(0, 50)]).ranker.isOrdered).toBe(false);
  expect(trainRanker(dated.slice(0, 50)).ranker.isOrdered).toBe(true);
});

test('an item that every user has and a user who has every item leave it ahead of the most popular items', () => {
  const crawler = [...new Set(shop.map(({ item }) => item))].map((item) => ({ user: 'crawler', item }));
  const staple = [...new Set(shop.map(({ user }) => user))].map((user) => ({ user, item: 'bag' }));
  const { validation } = trainRanker([...shop, ...crawler, ...staple], { neighbours: 300, minSupport: 1 }).tuning;
  expect(validation.recall).toBeGreaterThan(validation.popular.recall);
});

test('reports increasing progress', () => {
  const fractions = [];
  trainRanker(shop, {}, { onProgress: ({ fraction }) => fractions.push(fraction) });
  expect(fractions.length).toBeGreaterThan(5);
  expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
});

test('the parameters survive encoding, and truncated ones are rejected', () => {
  const { ranker } = trainRanker(generateShop({ dated: true, drift: true }));
  expect(ranker.network).toBeDefined();
  const bytes = encodeRanker(ranker);
  expect(decodeRanker(bytes)).toEqual(ranker);
  expect(() => decodeRanker(bytes.subarray(0, -4))).toThrow(RangeError);
});

describe('the previous ranker', () => {
  const retrain = (events, overrides = {}, previousRanker = getTrained()) =>
    trainRanker(events, overrides, { previousRanker });

  test('is reused until a fifth of the likes have been added or removed', () => {
    expect(retrain([...shop, ...generateShop({ users: 35, seed: 2 })]).ranker).toBe(getTrained().ranker);
    expect(retrain([...shop, ...generateShop({ users: 45, seed: 2 })]).tuning.pairs).toBe(2450);
    expect(retrain(generateShop({ users: 150 })).tuning.pairs).toBe(1500);
  });

  test('is replaced when new likes have replaced old ones', () => {
    const old = generateShop({ dated: true, users: 20 });
    const later = old.map((event) => ({ ...event, at: event.at.replace('2024', '2025') }));
    const { newest } = retrain([...old.slice(60), ...later.slice(0, 60)], {}, trainRanker(old)).tuning;
    expect(new Date(newest).getUTCFullYear()).toBe(2025);
  });

  test('is replaced under other settings', () => {
    expect(retrain(shop, { minSupport: 3 }).tuning.basis).not.toBe(getTrained().tuning.basis);
  });
});
