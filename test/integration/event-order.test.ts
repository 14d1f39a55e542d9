import { describe, expect, test } from 'vitest';
import { fit } from '../../shared/index.ts';
import { runJson, writeTemporaryFile } from '../support/command.ts';
import { startDev } from '../support/dev.ts';
import { getIds, readExampleEvents, startLettersService, startService } from '../support/service.ts';

const DATE = '2026-03-02';
const LIKED_LIST = ['B', 'C', 'D'];

describe.each([
  ['rating 1 then 5', [{ rating: 1 }, { rating: 5 }], LIKED_LIST],
  ['dislike then like', [{ type: 'dislike' }, { type: 'like' }], LIKED_LIST],
  ['like then dislike', [{ type: 'like' }, { type: 'dislike' }], []],
  ['cart, remove, cart', [{ type: 'cart' }, { type: 'remove_from_cart' }, { type: 'cart' }], LIKED_LIST],
  ['undo then view', [{ type: 'undo' }, { type: 'view' }], LIKED_LIST],
  ['view then undo', [{ type: 'view' }, { type: 'undo' }], []],
])('%s', (_, steps, expected) => {
  const toEvents = (user, at?) => steps.map((step) => ({ user, item: 'A', at, ...step }));

  test('applies in order: in one request, in several, after an export, and in the library', async () => {
    const service = await startLettersService();
    await service.request('POST', '/v1/events', { events: toEvents('no times') });
    await service.client.import({ events: [...toEvents('undated'), ...toEvents('equal times', DATE)] });
    for (const event of toEvents('one by one', DATE)) await service.client.record({ events: [event] });
    const copy = await startLettersService();
    await copy.client.import({ events: await service.exported() });
    for (const { client } of [service, copy]) {
      for (const user of ['no times', 'undated', 'equal times', 'one by one']) {
        expect(getIds(await client.recommendations({ user, fill: false })), user).toEqual(expected);
      }
    }
    expect(await copy.exported()).toEqual(await service.exported());
    const model = fit([...readExampleEvents('letters'), ...toEvents('x', DATE)], { measure: 'cosine' });
    expect(getIds(model.recommend('x', { fill: false }))).toEqual(expected);
  });
});

test('identical events in one request without times are all stored', async () => {
  const service = await startService();
  await service.request('POST', '/v1/events', { events: Array(3).fill({ user: 'ann', item: 'A', type: 'purchase' }) });
  expect(await service.exported()).toHaveLength(3);
});

test('rows of a file with equal dates apply in row order, across requests and export pages', async () => {
  const filler = Array.from({ length: 3200 }, (_, index) => `x,filler ${index},wishlist,${DATE}\n`).join('');
  const likes = readExampleEvents('letters')
    .map(({ user, item }) => `${user},${item},like,${DATE}\n`)
    .join('');
  const content = `user,item,type,at\n${likes}x,A,cart,${DATE}\nx,A,remove_from_cart,${DATE}\n${filler}x,A,cart,${DATE}\n`;
  const path = writeTemporaryFile('ties.csv', content);
  const { client, url, stop } = await startDev(path, '--measure', 'cosine');
  expect(getIds(await client.recommendations({ user: 'x', fill: false }))).toEqual(LIKED_LIST);
  const exportPath = writeTemporaryFile('ties-export.json', JSON.stringify(await runJson('export', '--url', url)));
  for (const file of [path, exportPath]) {
    expect(getIds(await runJson('recommend', file, '--user', 'x', '--no-fill', '--measure', 'cosine'))).toEqual(
      LIKED_LIST,
    );
  }
  await stop();
});
