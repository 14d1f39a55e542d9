import { InvalidInputException as InvalidEventsInput, PersonalizeEvents } from '@aws-sdk/client-personalize-events';
import {
  InvalidInputException,
  PersonalizeRuntime,
  ResourceNotFoundException,
} from '@aws-sdk/client-personalize-runtime';
import { afterAll, expect, test } from 'vitest';
import { createAwsError } from '../support/aws/aws-endpoint.ts';
import { deployLocally } from '../support/aws/deployment.ts';
import { startGateway } from '../support/aws/gateway.ts';
import { startDev } from '../support/dev.ts';
import { getIds, readExampleEvents } from '../support/service.ts';

// The real clients, against the shipped bundles within their roles. Each test writes under ids of its own.

const aws = await deployLocally({ measure: 'cosine', catalogOnly: false });
const gateway = await startGateway(aws);
afterAll(async () => {
  gateway.close();
  await aws.close();
  expect(aws.denied).toEqual([]);
});

const FILLER_EVENTS = Array.from({ length: 30 }, (_, index) => ({ user: `filler${index}`, item: `F${index}` }));
await aws.client.import({ events: [...readExampleEvents('letters'), ...FILLER_EVENTS] });
await aws.client.putPlacements({
  placements: [
    { id: 'home', type: 'recommendations', rotation: false },
    { id: 'related', type: 'similar-items', parameters: { n: 2 } },
    { id: 'search', type: 'rerank' },
  ],
});
await aws.functions.rebuild.invoke({});

const options = { endpoint: `${gateway.url}/personalize`, signingName: 'execute-api' };
const runtime = new PersonalizeRuntime(options);
const events = new PersonalizeEvents(options);
const toArn = (name, kind = 'campaign') => `arn:aws:personalize:us-east-1:123456789012:${kind}/${name}`;
const getItemIds = (list) => list.map(({ itemId }) => itemId);
const SENT_AT = new Date(Math.floor(Date.now() / 1000) * 1000 - 60_000 + 123);
const putEvent = (ids, fields) =>
  events.putEvents({
    trackingId: 't',
    ...ids,
    eventList: [{ eventType: 'click', itemId: 'A', sentAt: SENT_AT, ...fields }],
  });

test('GetRecommendations serves the placement that the ARN names', async () => {
  const { itemList } = await runtime.getRecommendations({ campaignArn: toArn('home'), userId: 'u4', numResults: 3 });
  const { items } = await aws.client.recommendations({ user: 'u4', n: 3 });
  expect(itemList).toEqual(items.map(({ id, score }) => ({ itemId: id, score })));
  const related = await runtime.getRecommendations({ recommenderArn: toArn('related', 'recommender'), itemId: 'A' });
  expect(getItemIds(related.itemList)).toEqual(getIds(await aws.client.similarItems({ item: 'A', n: 2 })));
  const byDefault = await runtime.getRecommendations({ campaignArn: toArn('home'), userId: 'new', context: {} });
  expect(byDefault.itemList).toHaveLength(25);
});

test('GetPersonalizedRanking orders the input list', async () => {
  const input = { campaignArn: toArn('search'), userId: 'u4', inputList: ['Z', 'unknown', 'D', 'C'] };
  const { personalizedRanking, recommendationId } = await runtime.getPersonalizedRanking(input);
  expect(getItemIds(personalizedRanking)).toEqual(['C', 'D', 'Z', 'unknown']);
  expect(recommendationId).toContain('search');
});

test('PutEvents records a click with its impression once, and merges the session at sign-in', async () => {
  const sessionId = 'session-a1';
  const { recommendationId } = await runtime.getRecommendations({ campaignArn: toArn('home'), userId: sessionId });
  const click = { recommendationId, impression: ['A', 'B'], metricAttribution: { eventAttributionSource: 'home' } };
  await putEvent({ sessionId }, click);
  await putEvent({ sessionId }, click);
  const signedIn = { sessionId, userId: 'ada@example.com' };
  await putEvent(signedIn, { eventType: 'Rating', eventValue: 4, itemId: undefined, properties: { itemId: 'B' } });
  await putEvent(signedIn, { eventType: 'Purchase', properties: { order: 'o1', quantity: 2, price: 5 } });
  const stored = await aws.client.getUser({ user: 'ada@example.com' });
  expect(stored.events.toSorted((a, b) => a.type.localeCompare(b.type))).toMatchObject([
    { type: 'purchase', item: 'A', order: 'o1', quantity: 2, price: 5 },
    { type: 'rating', item: 'B', rating: 4 },
    { type: 'view', item: 'A', via: 'home', recommendationId, at: SENT_AT.toISOString() },
  ]);
  expect(stored.impressions).toMatchObject([{ recommendationId, items: ['A', 'B'] }]);
});

test('a numeric session id does not merge the user who has that id', async () => {
  await putEvent({ sessionId: '1', userId: '2' });
  await putEvent({ sessionId: '2', userId: '3' }, { itemId: 'B' });
  expect((await aws.client.getUser({ user: '3' })).events).toMatchObject([{ item: 'B' }]);
});

test('PutItems merges properties, under the attribute names of an imported file', async () => {
  await aws.client.putItems({ items: [{ id: 'P', attributes: { LIST_PRICE: 1, old: true } }] });
  const properties = {
    title: 'Pan',
    listPrice: 9.5,
    genres: 'a|b',
    colors: 'red|blue',
    description: 'Iron',
    old: null,
  };
  await events.putItems({ datasetArn: toArn('d', 'dataset'), items: [{ itemId: 'P', properties }] });
  const [{ createdAt, ...item }] = (await aws.client.getItems({ item: ['P'] })).items;
  expect(item).toEqual({
    id: 'P',
    title: 'Pan',
    categories: ['a', 'b'],
    attributes: { LIST_PRICE: 9.5, colors: ['red', 'blue'] },
    data: { description: 'Iron' },
  });
});

test.each([
  ['context', { context: { DEVICE: 'phone' } }],
  ['filterArn', { filterArn: toArn('f', 'filter') }],
  ['filterValues', { filterValues: { GENRE: '"a"' } }],
  ['promotions', { promotions: [{ name: 'sale' }] }],
  ['metadataColumns', { metadataColumns: { ITEMS: ['PRICE'] } }],
  ['numResults', { numResults: 500 }],
  ['recommenderArn', { recommenderArn: toArn('home') }],
  ['itemId is required', { campaignArn: toArn('related') }],
  ['GetPersonalizedRanking', { campaignArn: toArn('search') }],
])('GetRecommendations names %s in an InvalidInputException', async (name, fields) => {
  const error = await runtime
    .getRecommendations({ campaignArn: toArn('home'), userId: 'u4', ...fields })
    .catch((e) => e);
  expect(error).toBeInstanceOf(InvalidInputException);
  expect(error.message).toContain(name);
});

test.each([
  ['eventList[1].eventType', { eventType: 'Share' }],
  ['eventList[1].eventValue', { eventValue: 3 }],
  ['eventList[1].itemId', { itemId: undefined }],
  ['eventList[1].properties.device', { properties: { device: 'phone' } }],
  ['eventList[1].properties', { properties: '[' }],
  ['eventList[1].impression', { impression: ['A'] }],
  ['eventList[1].recommendationId', { impression: ['A'], recommendationId: 'RID-1' }],
  ['eventList[1].sentAt', { sentAt: new Date('2999-01-01') }],
])('PutEvents names %s, and stores nothing', async (name, fields) => {
  const valid = { eventType: 'click', itemId: 'A', sentAt: SENT_AT };
  const input = { trackingId: 't', sessionId: 's', userId: 'rejected', eventList: [valid, { ...valid, ...fields }] };
  const error = await events.putEvents(input).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InvalidEventsInput);
  expect(error.message).toContain(name);
  expect((await aws.client.getUser({ user: 'rejected' })).events).toEqual([]);
});

test('an unknown campaign, a deleted item and the operations with no counterpart are rejected by name', async () => {
  await expect(runtime.getRecommendations({ campaignArn: toArn('gone') })).rejects.toThrow(ResourceNotFoundException);
  const ranking = { campaignArn: toArn('home'), userId: 'u4', inputList: ['A'] };
  await expect(runtime.getPersonalizedRanking(ranking)).rejects.toThrow('of type rerank');
  await aws.client.deleteItems({ item: ['deleted'] });
  await expect(events.putItems({ datasetArn: 'd', items: [{ itemId: 'deleted' }] })).rejects.toThrow('items[0].itemId');
  await expect(events.putUsers({ datasetArn: 'd', users: [] })).rejects.toThrow('PutUsers is not supported');
  await expect(events.putActions({ datasetArn: 'd', actions: [] })).rejects.toThrow('PutActions is not supported');
  await expect(events.putActionInteractions({ trackingId: 't', actionInteractions: [] })).rejects.toThrow('PutAction');
  await expect(runtime.getActionRecommendations({})).rejects.toThrow('GetActionRecommendations is not supported');
});

test('the client retries an outage, and a client that signs for Personalize is denied', async () => {
  let remainingFaults = 4;
  aws.intercept = async (call, proceed) =>
    remainingFaults-- > 0 ? createAwsError(500, 'InternalServerError') : proceed(call);
  const { $metadata } = await putEvent({ sessionId: 'retried' });
  expect($metadata).toMatchObject({ httpStatusCode: 200, attempts: 2 });
  const unchanged = new PersonalizeRuntime({ endpoint: options.endpoint });
  const request = unchanged.getRecommendations({ campaignArn: toArn('home') });
  await expect(request).rejects.toMatchObject({ $metadata: { httpStatusCode: 403 } });
});

test('dev serves the same routes', async () => {
  const { url, client } = await startDev('--empty');
  const eventList = [{ eventType: 'like', itemId: 'A', sentAt: SENT_AT }];
  await new PersonalizeEvents({ endpoint: `${url}/personalize` }).putEvents({
    trackingId: 't',
    sessionId: 'me',
    eventList,
  });
  expect((await client.getUser({ user: 'me' })).events).toHaveLength(1);
});
