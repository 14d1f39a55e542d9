import * as fc from 'fast-check';
import { DAY_MS } from '../../shared/domain/limits.ts';

// Random requests that change the Ratings table. Ids and times are few, so that requests often concern the same rows.

const TODAY = Math.floor(Date.now() / DAY_MS) * DAY_MS;
const user = fc.constantFrom('ann', 'bob', 'cy', 'dee', 'eve', 'flo');
const item = fc.constantFrom('A', 'B', 'C', 'D', '\u{1F600}', '\uFFE0');
/** No time is within a day of the bound of a trending window, so the time of a rebuild does not matter. */
const at = fc.constantFrom(1, 2, 3, 12, 20, 50).map((days) => TODAY - days * DAY_MS);
const order = fc.constantFrom('o1', 'o2', 'o3');

/** Returns a generator of `[route, input]`. Every list is of the placement `home`. */
export function generateOperation() {
  const recommendationId = fc.nat(3).map((nonce) => `r1.home.${TODAY.toString(36)}.${String(nonce).repeat(12)}`);
  const type = fc.constantFrom('view', 'view', 'cart', 'like', 'dislike', 'undo');
  const price = fc.constantFrom(5, 9.99);
  const event = fc.oneof(
    fc.record({ user, item, at, type, recommendationId }, { requiredKeys: ['user', 'item', 'at', 'type'] }),
    fc.record(
      { user, item, at, order, price, quantity: fc.constantFrom(1, 2, -1) },
      { requiredKeys: ['item', 'at', 'order'] },
    ),
  );
  const events = fc.oneof(
    fc.array(event, { minLength: 1, maxLength: 3 }),
    fc.array(event, { minLength: 12, maxLength: 20 }),
  );
  const impression = fc.record({ user, recommendationId, at, items: fc.subarray(['A', 'B', 'C']) });
  const impressions = fc.array(impression, { minLength: 1, maxLength: 14, size: 'max' });
  const merge = fc.record({ from: user, into: user }).filter(({ from, into }) => from !== into);
  const request = (route, input, weight = 1) => ({ arbitrary: fc.tuple(fc.constant(route), input), weight });
  return fc.oneof(
    request('record', fc.record({ events }), 5),
    request('recordImpressions', fc.record({ impressions }), 2),
    request('merge', merge),
    request('cancelOrders', fc.record({ orders: fc.tuple(fc.record({ order })) })),
    request('undoImport', fc.record({ events: fc.nat() })),
    request('eraseUser', fc.record({ user })),
  );
}

/** Creates a function that sends an operation. An undo's `events` selects one of the earlier batches. */
export function createOperationSender() {
  const batches = [];
  return ({ client }, [route, input]) => {
    if (route === 'record') batches.push(input.events);
    if (route !== 'undoImport') return client[route](input);
    return client.undoImport({ events: batches[input.events % batches.length] ?? [] });
  };
}
