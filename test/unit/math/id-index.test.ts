import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { IdIndex } from '../../../shared/math/id-index.ts';

test('ids are indexed in insertion order, and numeric ids that differ as text stay distinct', async () => {
  const id = fc.oneof(fc.string({ unit: fc.constantFrom('0', '1', '9') }), fc.string({ maxLength: 30 }));
  const property = fc.property(fc.array(id, { maxLength: 100, size: 'max' }), (ids) => {
    const expected = [...new Set(ids)];
    const index = new IdIndex([...ids, ...ids]);
    expect(index.ids).toEqual(expected);
    expect(expected.map((known) => index.indexOf(known))).toEqual([...expected.keys()]);
    expect(index.indexOf('é')).toBe(-1);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
