import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { FOR_LAMBDA } from '../../scripts/bundling.ts';

test.each(['record', 'public-record', 'webhooks', 'admin'])('the %s bundle holds no algorithm', async (name) => {
  const { metafile } = await build({ ...FOR_LAMBDA, entryPoints: [`functions/${name}.ts`], write: false });
  const [{ inputs }] = Object.values(metafile.outputs);
  const paths = Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0);
  expect(paths).toContain('shared/api/app.ts');
  expect(paths.filter((path) => /^shared\/(similarity\/|algorithms\/registry)/.test(path))).toEqual([]);
});
