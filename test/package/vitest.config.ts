import { defineConfig } from 'vitest/config';
import { OFFLINE } from '../support/offline.ts';

// Apart from `npm test`, since installing needs the npm registry and git.
export default defineConfig({
  test: { include: ['test/package/*.test.ts'], testTimeout: 120_000, hookTimeout: 900_000, env: OFFLINE },
});
