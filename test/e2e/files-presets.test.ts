import { describe, expect, test } from 'vitest';
import { getExamplePath, getFixturePath, parseItems, readRecords } from '../fixtures/files/read.ts';
import { runCommand, runJson } from '../support/command.ts';

async function dryRun(...args) {
  return runJson('import', ...args, '--dry-run');
}

function summarize(events) {
  return events.map(({ type, user = '', item, order = '', quantity = '' }) =>
    [type, user, item, order, quantity].join(),
  );
}

describe.concurrent('sales exports are read without flags', () => {
  test.each([
    [
      'etsy-no-sku.csv',
      [
        'purchase,buyer1,111,501,1',
        'purchase,buyer1,222,501,1',
        'purchase,buyer2,111,502,1',
        'purchase,buyer2,222,502,1',
      ],
      '2021-12-26',
      4,
    ],
    [
      'segment.jsonl',
      ['view,u1,A,,', 'cart,an2,B,,1', 'purchase,u1,A,o1,1', 'purchase,u1,B,o1,1'],
      '2024-04-26T10:00Z',
      undefined,
    ],
    [
      'personalize-retail-demo.csv',
      ['view,1,i-a,,', 'cart,1,i-a,,', 'purchase,1,i-a,,'],
      '2023-11-14T22:13:20Z',
      undefined,
    ],
    [
      'square-items.csv',
      [
        'purchase,C1,Tea,T1,1',
        'purchase,C1,BUN-1,T1,2',
        'purchase,,Tea,T2,1',
        'purchase,,BUN-1,T2,1',
        'purchase,C1,BUN-1,T3,-1',
      ],
      '2026-06-28T01:30Z',
      3,
    ],
    [
      'bigcommerce-orders.csv',
      ['purchase,7,A,100,1', 'purchase,7,B,100,1', 'purchase,,A,101,1', 'purchase,,B,101,1'],
      '2024-04-26',
      10,
    ],
    [
      'recbole.inter',
      ['rating,1,10,,', 'rating,1,11,,', 'rating,2,10,,', 'rating,2,11,,', 'rating,3,10,,'],
      '1997-12-04T15:55:49Z',
      undefined,
    ],
  ])('%s', async (name, expected, firstTime, firstPrice) => {
    const { events } = await readRecords(getFixturePath(name));
    expect(summarize(events)).toEqual(expected);
    expect([events[0].at, events[0].price]).toEqual([Date.parse(firstTime), firstPrice]);
    const { code, stdout, stderr } = await runCommand('import', getFixturePath(name), '--dry-run');
    expect(code, stderr).toBe(0);
    expect(stdout).toContain(events[0].item);
  });
});

describe('identity', () => {
  test('a row with both ids gives one dated merge', async () => {
    const { merges } = await readRecords(getFixturePath('segment.jsonl'));
    expect(merges).toEqual([{ from: 'an1', into: 'u1', at: Date.parse('2024-04-26T10:00Z') }]);
    expect(JSON.stringify(await dryRun(getFixturePath('segment.jsonl')))).toMatch(/"merges":1/);
  });
});

describe.concurrent('catalog exports', () => {
  test('Shopify: a draft does not take the sales of a live product, and the conflict is reported', async () => {
    const files = [
      getFixturePath('shopify-same-title-orders.csv'),
      '--items',
      getFixturePath('shopify-same-title-products.csv'),
    ];
    const { stdout, stderr } = await runCommand('similar', ...files, '--item', 'cap', '--json');
    expect(JSON.parse(stdout).items.map(({ id }) => id)).toEqual(['tee']);
    expect(stderr).toContain('variant of both "tee" and "copy-of-tee"');
    const entries = await parseItems('Handle,Title,Variant SKU,Status\nold,Old,S,draft\nnew,New,S,active\n');
    expect(entries.find(({ id }) => id === 'S')).toMatchObject({ parent: 'new', hidden: false });
  });
});

test('Shopify orders and products join at the product', async () => {
  const files = [getExamplePath('shopify-orders.csv'), '--items', getExamplePath('shopify-products.csv')];
  const response = await runJson('similar', ...files, '--item', 'MUG', '--min-support', 1, '--measure', 'cosine');
  expect(response.items).toMatchObject([{ id: 'linen-shirt', title: 'Linen shirt', source: 'collaborative' }]);
});
