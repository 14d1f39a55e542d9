import { describe, expect, test } from 'vitest';
import { fit } from '../../shared/index.ts';
import { FILMS, runJson } from '../support/command.ts';
import { formatScores, readExampleEvents, startServiceWith } from '../support/service.ts';

// Values worked out by hand for examples/films.csv, through the library, the command and the HTTP API.

const events = readExampleEvents('films');
const services = new Map();
async function getClient(measure) {
  if (!services.has(measure)) services.set(measure, await startServiceWith(events, { measure, ratingScale: [0, 10] }));
  return services.get(measure).client;
}
const command = (name, measure, ...args) => runJson(name, FILMS, '--measure', measure, ...args);
const getScore = (list, expectedId) => list.find(({ id }) => id === expectedId)?.score ?? 0;

const INTERFACES = {
  library: {
    users: (measure, a, b) => fit(events, { measure }).compareUsers(a, b),
    items: (measure, a, b) => fit(events, { measure }).compareItems(a, b),
    peers: (measure, user) => fit(events, { measure }).similarUsers(user),
    predict: (measure, method, item) => fit(events, { measure }).predict('Jack', item, { method }),
    recommend: (measure, method) => fit(events, { measure }).recommend('Jack', { method }),
  },
  command: {
    users: async (measure, a, b) => (await command('compare', measure, '--user', a, '--user', b)).similarity,
    items: async (measure, a, b) => (await command('compare', measure, '--item', a, '--item', b)).similarity,
    peers: (measure, user) => command('similar', measure, '--user', user),
    predict: async (measure, method, item) =>
      (await command('predict', measure, '--user', 'Jack', '--item', item, '--method', method)).rating,
    recommend: (measure, method) => command('recommend', measure, '--user', 'Jack', '--method', method),
  },
  http: {
    users: async (measure, user, b) => getScore((await (await getClient(measure)).similarUsers({ user })).users, b),
    items: async (measure, item, b) =>
      getScore((await (await getClient(measure)).similarItems({ item, fill: false })).items, b),
    peers: async (measure, user) => (await getClient(measure)).similarUsers({ user }),
    predict: async (measure, method, item) =>
      (await (await getClient(measure)).predictions({ user: 'Jack', item: [item], method })).items[0].rating,
    recommend: async (measure, method) => (await getClient(measure)).recommendations({ user: 'Jack', method }),
  },
};

function expectClose(actual, expected) {
  expect(Math.abs(actual - expected), `${actual} against ${expected}`).toBeLessThanOrEqual(1e-6);
}

describe.each(Object.entries(INTERFACES))('%s', (name, api) => {
  test.each([
    ['cosine', 0.985516, 0.903935, 0.641822],
    ['jaccard', 1, 0.833333, 0.5],
    ['pearson', 0.496929, -0.79339, 0.654654],
    ['euclidean', 0.061538, 0.042553, 0.142857],
  ])('%s', async (measure, lee, kevin, logan) => {
    expectClose(await api.users(measure, 'John', 'Lee'), lee);
    // Lists hold only positive similarities.
    expectClose(await api.users(measure, 'John', 'Kevin'), name === 'http' ? Math.max(0, kevin) : kevin);
    expectClose(await api.items(measure, 'Kong', 'Logan'), logan);
  });

  test('the users most like John', async () => {
    expect(formatScores(await api.peers('pearson', 'John'), 6)).toEqual([
      'Prince 0.685845',
      'Lee 0.496929',
      'Sarah 0.434907',
      'Jack 0.188982',
    ]);
  });

  test.each([
    ['user-based', 'pearson', [7.972331, 6.443073, 5.549188]],
    ['slope-one', 'auto', [8.147059, 7.178571, 6.166667]],
    ['item-based', 'cosine', [7.036693, 6.957717, 6.858162]],
  ])('%s for Jack', async (method, measure, ratings) => {
    const films = ['La La La Land', 'Kong', 'Logan'];
    for (const [index, film] of films.entries()) expectClose(await api.predict(measure, method, film), ratings[index]);
    if (method === 'item-based') return;
    const response = await api.recommend(measure, method);
    const list = response.items ?? response;
    expect(list.map(({ id }) => id)).toEqual(films);
    for (const [index, { score }] of list.entries()) expectClose(score, ratings[index]);
  });
});
