import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { rankIds } from '../../../shared/math/id-ranking.ts';

const createStringArbitrary = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 40 });

test.each([
  ['digits', createStringArbitrary('0', '1', '9')],
  ['one letter', createStringArbitrary('a')],
  ['a long common prefix', createStringArbitrary('a', 'b').map((end) => `https://shop.example/products/${end}`)],
  ['the lowest and highest code units', createStringArbitrary('\0', '\u0001', '\uffff', '😀')],
  ['any text', fc.string({ unit: 'binary' })],
])('ids of %s are ranked as the default sort orders them', async (_, id) => {
  const property = fc.property(fc.array(id, { maxLength: 60 }), (baseIds) => {
    const ids = [...baseIds, ...baseIds.slice(0, 3), ...baseIds.map((text) => text.slice(0, 9))];
    const { sorted, ranks } = rankIds(ids);
    expect(sorted).toEqual([...new Set(ids)].sort());
    expect(Array.from(ranks, (rank) => sorted[rank])).toEqual(ids);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
