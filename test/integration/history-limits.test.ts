import { expect, test } from 'vitest';
import { LIMITS } from '../../shared/domain/limits.ts';
import { resolveSettings } from '../../shared/domain/settings.ts';
import { fit } from '../../shared/index.ts';
import { encodeEvents, getFormat1Key } from '../../shared/storage/event-rows.ts';
import { Table } from '../../shared/storage/table.ts';
import { getIds, readExampleEvents, startLettersService, startService } from '../support/service.ts';

const START_TIME = 1_700_000_000_000;

test('a flood of cart events is not read to its end, and displaces no purchase, dislike, undo or view', async () => {
  const service = await startLettersService();
  const olderEvents = [
    { item: 'A', type: 'purchase' },
    { item: 'B', type: 'dislike' },
    { item: 'C', type: 'like' },
    { item: 'C', type: 'undo' },
    { item: 'D', type: 'wishlist' },
    { item: 'E', type: 'view' },
  ];
  // The long label makes the rows span several pages.
  const flood = Array(3 * LIMITS.engagementInstants).fill({ item: 'Z', type: 'cart', via: 'x'.repeat(64) });
  const events = [...olderEvents, ...flood].map((event, index) => ({ ...event, user: 'x', at: START_TIME + index }));
  await new Table(service.database, service.tables.ratings).putAll(encodeEvents(events, resolveSettings()));
  await service.rebuild();

  const served = await service.client.recommendations({ user: 'x', fill: false });
  expect(getIds(served)).toEqual(['C', 'D']);
  const model = fit([...readExampleEvents('letters'), ...events], { measure: 'cosine' });
  expect(served.items).toEqual(model.recommend('x', { fill: false }));
  const calls = await service.recordCalls(() => service.client.recommendations({ user: 'x' }));
  const historyReads = calls.filter(({ input }) => input.TableName === service.tables.ratings);
  expect(historyReads.map(({ input }) => input.ExclusiveStartKey?.sk)).toEqual([undefined, 'v']);
});

test('a cart event of format 1 keeps one row when it is imported again, and is moved and erased', async () => {
  const service = await startService();
  const { client } = service;
  const events = [{ user: 'guest', item: 'A', type: 'cart', at: START_TIME }];
  const rows = encodeEvents(events, resolveSettings()).map((row) => ({ ...row, ...getFormat1Key(row) }));
  await new Table(service.database, service.tables.ratings).putAll(rows);
  const listKeys = async () => (await service.rows('ratings')).map(({ sk }) => sk).filter((sk) => sk.includes('cart'));

  await client.import({ events });
  await client.record({ events });
  expect(await listKeys()).toEqual([expect.stringMatching(/^e/)]);
  await client.merge({ from: 'guest', into: 'ann' });
  await client.import({ events });
  expect(await listKeys()).toEqual([expect.stringMatching(/^u/)]);
  await client.eraseUser({ user: 'ann' });
  expect(await listKeys()).toEqual([]);
});
