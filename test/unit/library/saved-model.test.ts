import { expect, test } from 'vitest';
import { METHODS } from '../../../shared/domain/settings.ts';
import { fit, InputError, loadModel } from '../../../shared/index.ts';
import { decodeSections, encodeSections } from '../../../shared/library/section-file.ts';
import { generateEvents } from '../../fixtures/synthetic-events.ts';

const yesterday = new Date(Date.now() - 86_400_000).toISOString();
const events = generateEvents({ users: 40 }).flatMap(({ user, item }, index) => [
  { user, item, type: 'purchase', order: user, at: yesterday },
  { user, item, type: 'rating', rating: 1 + (index % 5) },
]);
const userIds = [...new Set(events.map(({ user }) => user))];
const itemIds = [...new Set(events.map(({ item }) => item))];
const data = {
  items: [
    ...itemIds.map((id, index) => ({ id, title: `Title ${id}`, hidden: index === 7, data: { index } })),
    { id: 'variant', parent: itemIds[0] },
  ],
  connections: userIds.slice(1).map((friend, index) => ({ user: userIds[index], friend })),
};
const smallModelBytes = fit(events.slice(0, 6), { minSupport: 1 }).serialize();

function queryAllMethods(model) {
  const [user, otherUser] = userIds;
  return [
    model.settings,
    model.similarItems('variant'),
    ...METHODS.map((method) => model.recommend(user, { method, fill: false })),
    ...METHODS.filter((method) => method !== 'content').map((method) => model.predict(user, itemIds[30], { method })),
    model.similarUsers(user),
    model.boughtTogether(itemIds[0]),
    model.popular(),
    model.trending(),
    model.rerank(user, itemIds),
    model.compareItems(itemIds[0], itemIds[1]),
    model.compareUsers(user, otherUser),
  ];
}

test.each(['auto', 'cosine'])('a loaded model returns the same results on every method, with %s', (measure) => {
  const expected = queryAllMethods(fit(events, { measure, neighbours: 10 }, data));
  expect(expected).not.toContainEqual([]);
  const bytes = fit(events, { measure, neighbours: 10 }, data).serialize();
  const original = Buffer.from(bytes);
  const loaded = loadModel(bytes);
  bytes.fill(0);
  expect(queryAllMethods(loaded)).toEqual(expected);
  expect(original.equals(loaded.serialize())).toBe(true);
});

test('a model with no events can be saved', () => {
  expect(loadModel(fit([]).serialize()).recommend('user')).toEqual([]);
});

test('every truncation and every changed byte is an InputError', () => {
  for (let offset = 0; offset < smallModelBytes.length; offset++) {
    expect(() => loadModel(smallModelBytes.subarray(0, offset))).toThrow(InputError);
    expect(() => loadModel(smallModelBytes.with(offset, ~smallModelBytes[offset]))).toThrow(InputError);
  }
});

test('the error names the cause', () => {
  expect(() => loadModel(Buffer.from('user,item\n'))).toThrow('Not a saved model');
  expect(() => loadModel(smallModelBytes.with(16, 2))).toThrow('format version 2');
  expect(() => loadModel(smallModelBytes.subarray(0, 100))).toThrow('truncated to 100 bytes');
  expect(() => loadModel('shop.model')).toThrow('bytes must be a Uint8Array');
});

test.each([
  ['offsets past the end', 16, new Uint8Array(Int32Array.of(0, 2 ** 31 - 1).buffer)],
  ['an item index out of range', 17, new Uint8Array(Int32Array.of(0, 1, 2 ** 30).buffer)],
  ['ids that are not an array', 3, Buffer.from('{"length":4000000000}')],
])('%s under a valid checksum is rejected', (_, tag, payload) => {
  const sections = decodeSections(smallModelBytes).set(tag, payload);
  const bytes = Buffer.concat(encodeSections(new Map(sections.entries().map(([key, chunk]) => [key, [chunk]]))));
  expect(() => loadModel(bytes)).toThrow(new RegExp(`corrupt.*section ${tag}`));
});
