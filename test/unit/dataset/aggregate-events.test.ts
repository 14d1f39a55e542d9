import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { aggregateEvents, aggregateHistory } from '../../../shared/dataset/aggregate-events.ts';
import { toEventLog } from '../../../shared/dataset/event-log.ts';
import { DISLIKED, getHistory, LIKED, PURCHASED, RATED } from '../../../shared/dataset/interactions.ts';
import { DAY_MS, LIMITS } from '../../../shared/domain/limits.ts';
import { resolveSettings } from '../../../shared/domain/settings.ts';
import { compareIds } from '../../../shared/math/id-index.ts';

const now = 100 * DAY_MS;
const settings = resolveSettings({ retentionDays: { view: 97.5, undo: 98.5 }, eventWeights: { share: 0.6 } });
const context = { settings, now };
const getTime = ({ at }) => at ?? -1;

const isRefund = ({ quantity }) => quantity < 0;

/** The purchases among one pair's events that are refunded in full, one unit at a time, and the last refund's time. */
function computeReferenceRefunds(events) {
  const getKey = ({ at, order, quantity = 1, variant, item }) =>
    JSON.stringify([order !== undefined && quantity > 0 ? 0 : at, order, quantity, variant ?? item]);
  const newestFirst = events.filter(({ type }) => type === 'purchase').sort((a, b) => getTime(b) - getTime(a));
  const lines = [...new Map(newestFirst.map((event) => [getKey(event), event])).values()];
  lines.sort(
    (a, b) =>
      getTime(a) - getTime(b) || compareIds(a.order ?? '', b.order ?? '') || (a.quantity ?? 1) - (b.quantity ?? 1),
  );
  const purchases = lines.filter((line) => !isRefund(line));
  const units = purchases.flatMap((line) => Array(line.quantity ?? 1).fill(line));
  const hasOwnOrder = ({ order }) => order !== undefined && purchases.some((line) => line.order === order);
  const getPriority = (refund) => (hasOwnOrder(refund) ? 0 : refund.at === undefined ? 2 : 1);
  let lastRefundTime = Number.NEGATIVE_INFINITY;
  for (const refund of lines.filter(isRefund).sort((a, b) => getPriority(a) - getPriority(b))) {
    const index = units.findLastIndex((line) =>
      hasOwnOrder(refund) ? line.order === refund.order : refund.at === undefined || getTime(line) <= refund.at,
    );
    if (index >= 0) lastRefundTime = Math.max(lastRefundTime, getTime(refund), getTime(units.splice(index, 1)[0]));
  }
  return { isRefunded: (event) => !units.some((line) => getKey(line) === getKey(event)), lastRefundTime };
}

/** The events of one pair that count, oldest first, and those of them that are evidence. */
function filterReferenceEvents(events) {
  const isExpired = ({ at, type }) => at !== undefined && now - at > settings.retentionDays[type] * DAY_MS;
  const ordered = events
    .filter((event) => !isRefund(event) && !isExpired(event))
    .sort((a, b) => getTime(a) - getTime(b));
  const isFollowedBy = (type, index) => ordered.slice(index).some((other) => other.type === type);
  const counted = ordered.filter(
    ({ type }, index) =>
      !isFollowedBy('undo', index) &&
      !(['cart', 'remove_from_cart'].includes(type) && isFollowedBy('remove_from_cart', index)),
  );
  const { isRefunded, lastRefundTime } = computeReferenceRefunds(events);
  const evidence = counted.filter((event) =>
    event.type === 'purchase' ? !isRefunded(event) : getTime(event) > lastRefundTime,
  );
  return { counted, evidence };
}

function computeReferenceInteraction({ counted, evidence }) {
  const getLevel = ({ type, rating }) => ({ dislike: -1, rating, like: 6 })[type];
  const explicitFeedback = counted.findLast((event) => getLevel(event) !== undefined);
  const getWeight = ({ type, seconds = 0 }) =>
    settings.eventWeights[type] * (type === 'view' ? 1 + seconds / (seconds + 60) : 1);
  const isLiked = explicitFeedback ? getLevel(explicitFeedback) >= settings.likeThreshold : evidence.length > 0;
  const strength = explicitFeedback
    ? Math.min(1, getLevel(explicitFeedback) / 5)
    : Math.max(...evidence.map(getWeight));
  const isPurchased = evidence.some(({ type }) => type === 'purchase');
  return {
    flags:
      (isLiked ? LIKED : explicitFeedback ? DISLIKED : 0) |
      (explicitFeedback?.type === 'rating' ? RATED : 0) |
      (isPurchased ? PURCHASED : 0),
    strength: isLiked ? Math.fround(strength) : 0,
    rating: explicitFeedback?.rating ?? Number.NaN,
    at: Math.max(...counted.map(getTime)),
  };
}

const getDistinctValues = (events, field) => [...new Set(events.flatMap((event) => event[field] ?? []))].sort();

function aggregateReference(events) {
  const getPair = (user, item, order?) =>
    filterReferenceEvents(
      events.filter((event) => event.user === user && event.item === item && (user || event.order === order)),
    );
  const items = getDistinctValues(events, 'item');
  const pairs = getDistinctValues(events, 'user').flatMap((user) =>
    items.flatMap((item) =>
      getPair(user, item).counted.length ? [{ user, item, ...computeReferenceInteraction(getPair(user, item)) }] : [],
    ),
  );
  const bought = events.filter(
    (event) => event.type === 'purchase' && getPair(event.user, event.item, event.order).evidence.includes(event),
  );
  const getBasket = (order) =>
    getDistinctValues(
      bought.filter((event) => event.order === order),
      'item',
    );
  return { pairs, baskets: getDistinctValues(events, 'order').map(getBasket) };
}

function listPairs(user, { items, flags, strength, rating, at }) {
  return items.map((item, pair) => ({
    user,
    item,
    flags: flags[pair],
    strength: strength[pair],
    rating: rating?.[pair] ?? Number.NaN,
    at: at?.[pair] ?? -1,
  }));
}

function aggregateActual(events, overrides = {}) {
  const { interactions, baskets } = aggregateEvents(toEventLog(events), { ...context, ...overrides });
  const getBasket = (_, order) => [
    ...baskets.columnIndices.subarray(baskets.rowOffsets[order], baskets.rowOffsets[order + 1]),
  ];
  return {
    pairs: interactions.users.flatMap((user, index) => listPairs(user, getHistory(interactions, index))),
    baskets: Array.from({ length: baskets.rowCount }, getBasket).map((basket) =>
      basket.map((item) => interactions.items[item]),
    ),
  };
}

const createOptional = (...values) => fc.constantFrom(undefined, ...values);
const user = fc.constantFrom('ann', '10', '9');
const item = fc.constantFrom('b', 'a', 'é', '__proto__');
const at = createOptional(DAY_MS, 2 * DAY_MS, 3 * DAY_MS, 4 * DAY_MS);
const type = fc.constantFrom('wishlist', 'cart', 'remove_from_cart', 'watch', 'share', 'like', 'dislike', 'undo');
const purchase = { item, at, type: fc.constant('purchase'), quantity: createOptional(2, -1) };
const anyEvent = fc.oneof(
  { arbitrary: fc.record({ user, item, at, type }), weight: 4 },
  fc.record({ user, item, at, type: fc.constant('view'), seconds: createOptional(5, 600) }),
  fc.record({ user, item, at, type: fc.constant('rating'), rating: fc.constantFrom(0, 2, 2.5, 5) }),
  fc.record({ ...purchase, user, order: createOptional('o2', 'o1') }),
  fc.record({ ...purchase, order: fc.constantFrom('o3', 'o1') }),
);

/** Events, and the same ones shuffled with some repeated. */
const withShuffledRepeats = (events) =>
  events.chain((all) =>
    fc.subarray(all).chain((repeats) => {
      const both = [...all, ...repeats];
      return fc.tuple(fc.constant(all), fc.shuffledSubarray(both, { minLength: both.length }));
    }),
  );

test.each([
  ['of every kind', fc.array(anyEvent, { maxLength: 50, size: 'max' })],
  ['of one type, with no times', type.chain((one) => fc.array(fc.record({ user, item, type: fc.constant(one) })))],
])('events %s aggregate as in the reference, however often repeated', async (_, events) => {
  const property = fc.property(withShuffledRepeats(events), ([, shuffled]) => {
    expect(aggregateActual(shuffled)).toEqual(aggregateReference(shuffled));
    expect(aggregateActual([...shuffled, ...shuffled])).toEqual(aggregateActual(shuffled));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("one user's history aggregates as it does in the full log", async () => {
  const property = fc.property(fc.array(anyEvent, { maxLength: 40, size: 'max' }), (events) => {
    const own = events.filter((event) => event.user === 'ann');
    const expected = aggregateActual(events).pairs.filter((pair) => pair.user === 'ann');
    expect(listPairs('ann', aggregateHistory(own, context))).toEqual(expected);
  });
  await fc.assert(property, { seed: 2, numRuns: 100 });
});

test('variants aggregate as their product', async () => {
  const getProductId = (id) => (id === 'é' ? 'a' : id);
  const property = fc.property(fc.array(anyEvent, { maxLength: 40, size: 'max' }), (events) => {
    const renamed = events.map((event) => ({ ...event, variant: event.item, item: getProductId(event.item) }));
    expect(aggregateActual(events, { getProductId, extraItems: ['a', 'aa'] })).toEqual(aggregateReference(renamed));
  });
  await fc.assert(property, { seed: 3, numRuns: 100 });
});

test('beyond the view limit only the newest views count, and other events are kept', () => {
  const views = Array.from({ length: LIMITS.viewInstants + 2 }, (_, age) => ({
    user: 'ann',
    item: `view ${age}`,
    type: 'view',
    at: now - age,
  }));
  const { items } = aggregateHistory([...views, { user: 'ann', item: 'old', type: 'like', at: DAY_MS }], context);
  expect(items).toEqual(['old', ...views.slice(0, LIMITS.viewInstants).map((view) => view.item)].sort());
});

test('at the feedback limit no older event counts, and other users are not affected', () => {
  const createEvent = (user, item, type, at) => ({ user, item, type, at });
  const likes = Array.from({ length: LIMITS.feedbackInstants }, (_, age) => createEvent('zed', 'A', 'like', now - age));
  const events = [
    ...likes,
    createEvent('zed', 'B', 'undo', 2 * DAY_MS),
    createEvent('zed', 'B', 'cart', DAY_MS),
    createEvent('zed', 'C', 'purchase', DAY_MS),
    { ...createEvent(undefined, 'D', 'purchase', DAY_MS), order: 'guest order' },
  ];
  const { interactions, orders } = aggregateEvents(toEventLog(events), context);
  expect(getHistory(interactions, 0).items).toEqual(['A']);
  expect(orders).toEqual(['guest order']);
});
