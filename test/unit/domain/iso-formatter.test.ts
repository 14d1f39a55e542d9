import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createIsoFormatter } from '../../../shared/domain/events/time.ts';

test('the formatter equals toISOString', async () => {
  const formatTime = createIsoFormatter();
  const times = fc.oneof(fc.integer({ min: -1e12, max: 1e15 }), fc.integer({ min: 86_399_000, max: 86_401_000 }));
  const property = fc.property(times, (time) => void expect(formatTime(time)).toBe(new Date(time).toISOString()));
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});
