import { defineConfig } from 'vitest/config';
import { BUILD_SETUP, COMMON_OPTIONS } from '../../vitest.config.ts';

export default defineConfig({
  test: {
    ...COMMON_OPTIONS,
    globalSetup: BUILD_SETUP,
    include: ['test/browser/*.browser.ts'],
    expect: { poll: { timeout: 30_000 } },
  },
});
