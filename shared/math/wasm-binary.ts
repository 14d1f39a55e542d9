import { execFileSync } from 'node:child_process';
import { hash, randomUUID } from 'node:crypto';
import { existsSync, globSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';

// Only code that runs from source loads this file. scripts/bundling.ts replaces it with the compiled binaries.

/** The directories of `assembly` that have an `index.ts`. */
export const WASM_MODULE_NAMES = [
  'direct-edges',
  'edges',
  'features',
  'network',
  'neighbor-selection',
  'sparse-product',
] as const;
export type WasmModuleName = (typeof WASM_MODULE_NAMES)[number];

const ROOT_DIRECTORY = join(import.meta.dirname, '../..');
const COMPILER_DIRECTORY = 'node_modules/assemblyscript';

/** Returns the binary of a module. It is compiled on first use, and cached by a hash of the compiler's inputs. */
export function readWasmBinary(name: WasmModuleName): Uint8Array<ArrayBuffer> {
  const inputPaths = globSync(['assembly/**/*.{ts,json}', `${COMPILER_DIRECTORY}/package.json`], {
    cwd: ROOT_DIRECTORY,
  });
  const inputs = inputPaths.sort().map((path) => readFileSync(join(ROOT_DIRECTORY, path)));
  const path = join(
    ROOT_DIRECTORY,
    'node_modules/.cache/assembly',
    `${name}-${hash('sha1', Buffer.concat(inputs))}.wasm`,
  );
  if (!existsSync(path)) {
    // Several processes can compile at once, so each writes its own file.
    const temporaryPath = `${path}.${randomUUID()}.wasm`;
    const options = ['--config', 'assembly/asconfig.json', '--outFile', temporaryPath];
    execFileSync(process.execPath, [`${COMPILER_DIRECTORY}/bin/asc.js`, `assembly/${name}/index.ts`, ...options], {
      cwd: ROOT_DIRECTORY,
    });
    renameSync(temporaryPath, path);
  }
  return readFileSync(path);
}
