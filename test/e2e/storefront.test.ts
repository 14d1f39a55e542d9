import { createClient } from 'alsoliked/client';
import { expect, test, vi } from 'vitest';
import { storefront } from '../../examples/storefront.ts';
import { LETTERS } from '../support/command.ts';
import { startDev } from '../support/dev.ts';

const { url, client } = await startDev(LETTERS, '--measure', 'cosine');
const getAccount = (request) => request.headers.get('x-account') ?? undefined;
const shop = storefront(createClient({ url }), getAccount);
const request = (headers = {}, body?) => new Request('https://shop.example', { method: 'POST', headers, body });
const track = (event, headers = {}) => shop.track(request(headers, JSON.stringify(event)));
const fetchListIds = async (headers) =>
  (await (await shop.recommended(request(headers))).json()).items.map(({ id }) => id);

test("a visitor's events shape their list, and follow them into their account", async () => {
  const first = await track({ item: 'A', type: 'view' });
  const cookie = first.headers.get('set-cookie').split(';')[0];
  expect((await fetchListIds({ cookie })).slice(0, 3)).toEqual(['B', 'C', 'D']);
  expect(await shop.signIn(request({ cookie }), 'account')).toContain('Max-Age=0');
  await track({ item: 'B', type: 'cart' }, { 'x-account': 'account' });
  expect((await fetchListIds({ 'x-account': 'account' })).slice(0, 2)).toEqual(['C', 'D']);
});

test('a browser cannot act as another user, or record a purchase', async () => {
  const before = await client.getUser({ user: 'u4' });
  expect((await track({ item: 'Z', type: 'view', user: 'u4' }, { cookie: 'visitor=u4' })).status).toBe(204);
  expect(await client.getUser({ user: 'u4' })).toEqual(before);
  expect(await fetchListIds({ cookie: 'visitor=u4' })).toContain('A');
  const invalidRequests = [
    track({ item: 'Z', type: 'purchase' }),
    track({ type: 'view' }),
    shop.track(request({}, '{')),
  ];
  expect((await Promise.all(invalidRequests)).map(({ status }) => status)).toEqual([400, 400, 400]);
});

test('the page gets an empty list when the recommender is down', async () => {
  const logged = vi.spyOn(console, 'error').mockReturnValue();
  const down = storefront(createClient({ url, fetch: async () => new Response('', { status: 503 }) }), getAccount);
  expect(await (await down.recommended(request())).json()).toEqual({ items: [] });
  expect(logged).toHaveBeenCalledOnce();
});
