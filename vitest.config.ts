import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { OFFLINE } from './test/support/offline.ts';

export const COMMON_OPTIONS = { testTimeout: 300_000, hookTimeout: 300_000, env: OFFLINE };
export const BUILD_SETUP = ['test/support/build-first.ts'];
/** Unit tests that simulate traffic, train rankers or index large catalogs. Only `npm test` runs them. */
const SLOW_UNIT_TESTS = ['test/unit/**/{experiment-report,exploration,indexes,train-ranker}.test.ts'];

export default defineConfig({
  test: {
    maxWorkers: availableParallelism(),
    projects: [
      { test: { ...COMMON_OPTIONS, name: 'unit', include: ['test/unit/**/*.test.ts'], exclude: SLOW_UNIT_TESTS } },
      { test: { ...COMMON_OPTIONS, name: 'slow', include: SLOW_UNIT_TESTS } },
      {
        test: {
          ...COMMON_OPTIONS,
          name: 'built',
          include: ['test/{integration,e2e}/*.test.ts'],
          globalSetup: BUILD_SETUP,
        },
      },
    ],
  },
});
