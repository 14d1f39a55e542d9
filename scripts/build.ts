import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };
import { buildDashboard } from './build-dashboard.ts';
import { buildWidget } from './build-widget.ts';
import { FOR_LAMBDA, FOR_NODE } from './bundling.ts';
import { formatLicenseNotices } from './notices.ts';

const external = [...Object.keys(manifest.dependencies), ...Object.keys(manifest.peerDependencies)].filter(
  // zod is a dependency for its types alone. Bundled, it loads in a fraction of the time.
  (name) => name !== 'zod',
);
const worker = { worker: 'shared/training/workers/worker.ts' };

rmSync('dist', { recursive: true, force: true });
const bundles = await Promise.all([
  buildDashboard(),
  ...buildWidget(),
  build({
    ...FOR_NODE,
    entryPoints: {
      cli: 'cli/main.ts',
      index: 'shared/index.ts',
      'rebuild-thread': 'cli/local/rebuild-thread.ts',
      ...worker,
    },
    outdir: 'dist',
    splitting: true,
    chunkNames: 'chunks/[name]-[hash]',
    external,
  }),
  build({ ...FOR_NODE, entryPoints: { cdk: 'infra/index.ts' }, outdir: 'dist', external }),
  build({
    entryPoints: { client: 'shared/client/index.ts' },
    outdir: 'dist',
    bundle: true,
    metafile: true,
    platform: 'neutral',
    mainFields: ['module', 'main'],
  }),
  ...['record', 'recommend', 'admin', 'rebuild', 'refresh', 'webhooks', 'public-read', 'public-record'].map((name) =>
    build({
      ...FOR_LAMBDA,
      entryPoints: { index: `functions/${name}.ts`, ...(name === 'rebuild' && worker) },
      outdir: `dist/functions/${name}`,
      // A cold start then does not parse the SDK's unused credential providers. A rebuild hashes its one file.
      splitting: name !== 'rebuild',
      // A function's directory is deployed without the package.json that says where the worker is.
      define: { 'process.env.ALSOLIKED_WORKER': '"./worker.mjs"' },
    }),
  ),
]);
writeFileSync('dist/NOTICES.txt', formatLicenseNotices(bundles.map(({ metafile }) => metafile)));
chmodSync('dist/cli.js', 0o755);
