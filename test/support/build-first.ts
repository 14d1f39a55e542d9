import { execSync } from 'node:child_process';
import { resolve } from 'node:path';

// Tests run the built command and bundles, so they must match the source.
export default function build() {
  execSync('npm run --silent build', { stdio: 'inherit' });
  // The tests start the command hundreds of times, and these processes share V8's code cache.
  process.env.NODE_COMPILE_CACHE ??= resolve('node_modules/.cache/node-compile');
}
