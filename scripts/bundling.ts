import { resolve } from 'node:path';
import type { BuildOptions, Plugin } from 'esbuild';
import { readWasmBinary, WASM_MODULE_NAMES } from '../shared/math/wasm-binary.ts';

/** Replaces the module that compiles `assembly` with its results, so that a bundle needs no other file. */
const embedWasm: Plugin = {
  name: 'embed-wasm',
  setup(build) {
    build.onLoad({ filter: /wasm-binary\.ts$/ }, () => {
      const binaries = Object.fromEntries(WASM_MODULE_NAMES.map((name) => [name, readWasmBinary(name).toBase64()]));
      const contents = `const binaries = ${JSON.stringify(binaries)};
        export const readWasmBinary = (name) => Uint8Array.fromBase64(binaries[name]);`;
      return { contents };
    });
  },
};

/** The AWS SDK is bundled too, so that the version that was tested is the one that runs. */
export const FOR_NODE = {
  bundle: true,
  metafile: true as const,
  platform: 'node',
  format: 'esm',
  target: 'node26',
  plugins: [embedWasm],
  mainFields: ['module', 'main'],
  // Parts of the SDK are CommonJS, and require Node's own modules.
  banner: { js: "import{createRequire as requireFrom}from'node:module';const require=requireFrom(import.meta.url);" },
} satisfies BuildOptions;

/** Importing a module of `shared/` has no side effects, so one whose exports are unused can be dropped with its tables. */
const dropUnusedModules: Plugin = {
  name: 'drop-unused-modules',
  setup(build) {
    build.onResolve({ filter: /^\..*\.ts$/ }, ({ resolveDir, path }) => ({
      path: resolve(resolveDir, path),
      sideEffects: false,
    }));
  },
};

/** The esbuild options of a Lambda bundle. */
export const FOR_LAMBDA = {
  ...FOR_NODE,
  minify: true,
  outExtension: { '.js': '.mjs' },
  plugins: [...FOR_NODE.plugins, dropUnusedModules],
} satisfies BuildOptions;
