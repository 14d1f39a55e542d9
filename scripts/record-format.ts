import { writeFileSync } from 'node:fs';
import { generateDemoShop } from '../cli/local/demo-shop.ts';
import { METHODS, type SettingsInput } from '../shared/domain/settings.ts';
import { deployLocally } from '../test/support/aws/deployment.ts';
import { dumpTables, type FormatFixture, replayCalls } from '../test/support/format-fixture.ts';
import { OFFLINE } from '../test/support/offline.ts';

// `npm run record-format FILE` stores a small shop with every kind of row, and keeps the rows and their responses.

Object.assign(process.env, OFFLINE);
// Nothing may expire while the fixture is in use.
const RETENTION_DAYS = 36_500;
const settings: SettingsInput = {
  methods: [...METHODS],
  neighbours: 8,
  retentionDays: { wishlist: RETENTION_DAYS },
  impressionRetentionDays: RETENTION_DAYS,
};
const aws = await deployLocally(settings);
const { client } = aws;
const shop = generateDemoShop(Date.now());
const items = shop.items.slice(0, 14);
const ids = new Set(items.map(({ id }) => id));
const events = shop.events.filter(({ item }) => ids.has(item)).slice(0, 200);
const [item, other] = [...ids].map(String);
const users = [...new Set(events.map(({ user }) => String(user)))];
const [user, friend, visitor, erased] = users;
const uuid = '6f1c2a34-5b7d-4e89-a0bc-d123456789ef';

await client.import({ events });
await client.import({
  events: [
    ...users.slice(0, 6).flatMap((user) => [uuid, 'é🙂, "odd"'].map((item) => ({ user, item }))),
    { user, item: other, type: 'wishlist', at: Date.now() },
    { user: friend, item, type: 'dislike', at: Date.now() },
    { order: 'guest', item, quantity: -1, at: Date.now() },
  ],
});
await client.connect({ connections: [{ user, friend }] });
await client.merge({ from: visitor, into: user });
await client.eraseUser({ user: erased });
await client.putItems({ items: [...items, { ...items[0], id: 'untouched' }] });
// Enough changes to make a snapshot of the catalog, with more in the log after it.
for (let change = 0; change < 200; change++) await client.putItems({ items: [{ id: uuid, data: { change } }] });
await client.putItems({
  items: [
    { id: 'variant', parent: item },
    { id: items[2].id, hidden: true },
  ],
});
await client.deleteItems({ item: [items[3].id] });
const now = Date.now();
const experiment = {
  id: 'test',
  variants: [
    { id: 'personal', weight: 1 },
    { id: 'control', weight: 1, type: 'popular' as const },
  ],
};
await client.putPlacements({
  placements: [{ id: 'home', type: 'recommendations', pins: [{ item, position: 1 }], experiment }],
});
const [{ recommendationId }] = (await client.lists({ placement: ['home'], user: friend })).lists;
await client.recordImpressions({ impressions: [{ user: friend, recommendationId, items: [other] }] });
await client.record({
  events: [
    { user: friend, item: other, type: 'view', recommendationId },
    { user: friend, item: other, order: 'priced', quantity: 2, price: 9.5 },
    { item: other, order: 'priced', type: 'refund' },
  ],
});
await client.merge({ from: visitor, into: friend });
await client.rebuild();
await aws.idle();
// A refresh stores documents of its own. An impression changes the reports, and not the model's event count.
await client.recordImpressions({ impressions: [{ user: friend, recommendationId, items: [item] }] });
await client.putItems({ items: [{ ...items[1], id: 'new' }] });
await aws.functions.refresh.invoke({});
aws.functions.recommend.kill();

const calls: FormatFixture['calls'] = [
  ...METHODS.map((method): FormatFixture['calls'][number] => ['recommendations', { user, method, at: now }]),
  ['similarItems', { item: 'variant' }],
  ['similarItems', { item: uuid }],
  ['similarItems', { item: 'new' }],
  ['similarUsers', { user }],
  ['boughtTogether', { item: [item] }],
  ['popular', {}],
  ['trending', {}],
  ['predictions', { user, item: [...ids] }],
  ['popular', { days: 30, type: 'purchase', at: now }],
  ['buyAgain', { user, at: now }],
  ['getPlacements', {}],
  ['placementReport', {}],
  ['experimentReport', { experiment: experiment.id }],
  ['getUser', { user: visitor }],
  ['export', {}],
  ['status', {}],
];
const fixture: FormatFixture = {
  settings,
  erased,
  tables: await dumpTables(aws),
  calls,
  answers: await replayCalls(client, calls),
};
writeFileSync(process.argv[2], `${JSON.stringify(fixture)}\n`, { flag: 'wx' });
await aws.close();
