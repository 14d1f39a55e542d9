import { expect, test } from 'vitest';
import { expireCaches, getIds, startLettersService } from '../support/service.ts';

const QUERY = { user: 'u4', fill: false };

const getReadOptions = ({ RequestItems, ...input }) => (RequestItems ? Object.values(RequestItems)[0] : input);

/** Responds to every eventually consistent read with `getOutput(call, currentOutput)`, as a lagging replica may. */
function simulateLag(service, getOutput) {
  service.intercept = async (call, proceed) => {
    const { output } = await proceed();
    return { output: getReadOptions(call.input).ConsistentRead ? output : getOutput(call, output) };
  };
}

test('periodic refreshes and item rows are read eventually consistently, and the history consistently', async () => {
  const service = await startLettersService();
  await service.client.recommendations(QUERY);
  expireCaches();
  const calls = await service.recordCalls(() => service.client.recommendations({ user: 'u3' }));
  const describeCall = ({ name, input }) => `${name} ${getReadOptions(input).ConsistentRead}`;
  expect(calls.map(describeCall).sort()).toEqual(['BatchGet false', 'Get false', 'Query false', 'Query true']);
});

test.each([
  ['lacks the item rows', () => []],
  ['has item rows of an older model', (rows) => rows.map((row) => ({ ...row, v: row.v - 1, d: rows[0].d }))],
  ['has some of the item rows', (rows) => rows.slice(1)],
])('a list is unchanged if a replica %s', async (_, getRows) => {
  const expected = await (await startLettersService()).client.recommendations(QUERY);
  const service = await startLettersService();
  const { similarities } = service.tables;
  simulateLag(service, (_, { Responses }) => ({ Responses: { [similarities]: getRows(Responses[similarities]) } }));
  expect(await service.client.recommendations(QUERY)).toEqual(expected);
});

test('a lagging replica does not bring back the previous model', async () => {
  const service = await startLettersService();
  const oldControlRow = (await service.rows('similarities')).find(({ pk }) => pk === 'control');
  await service.rebuild();
  expect((await service.client.recommendations(QUERY)).model).toBe(2);
  expireCaches();
  simulateLag(service, ({ name }, output) => (name === 'Get' ? { Item: oldControlRow } : output));
  expect((await service.client.recommendations(QUERY)).model).toBe(2);
});

test("a gap in a replica's catalog log is read again consistently", async () => {
  const service = await startLettersService(
    {},
    [...'ABCD'].map((id) => ({ id, title: id })),
  );
  expect(getIds(await service.client.recommendations(QUERY))).toEqual(['C', 'D']);
  await service.client.deleteItems({ item: ['C'] });
  await service.client.deleteItems({ item: ['A'] });
  expireCaches();
  simulateLag(service, ({ name }, output) => (name === 'Query' ? { Items: output.Items.slice(0, -1) } : output));
  expect(getIds(await service.client.recommendations(QUERY))).toEqual(['D']);
});
