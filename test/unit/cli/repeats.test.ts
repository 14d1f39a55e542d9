import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { RepeatFinder } from '../../../cli/import/repeats.ts';

test('repeats are found as a Set would find them, on disk or not', async () => {
  const event = fc.record({ user: fc.constantFrom('a', 'ab', undefined), item: fc.nat(400).map(String) });
  const property = fc.property(fc.array(event, { maxLength: 1500, size: 'max' }), fc.nat(4), (events, block) => {
    const finder = new RepeatFinder(block + 1);
    for (const entry of events) finder.add({ ...entry, type: 'like' });
    const isRepeat = finder.finish();
    const seen = new Set();
    const expected = events
      .toReversed()
      .map((entry) => seen.size === seen.add(JSON.stringify(entry)).size)
      .reverse();
    expect(events.map((_, index) => isRepeat(index))).toEqual(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});
