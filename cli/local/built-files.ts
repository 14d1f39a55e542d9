import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** The package's `dist` directory. */
const BUILD_DIRECTORY = join(dirname(createRequire(import.meta.url).resolve('alsoliked/package.json')), 'dist');

/** Reads a text file at `path` under `BUILD_DIRECTORY`. */
export function readBuiltFile(path: string): string {
  return readFileSync(join(BUILD_DIRECTORY, path), 'utf8');
}
