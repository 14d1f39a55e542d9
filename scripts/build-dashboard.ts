import { build, type Metafile } from 'esbuild';

/** Bundles the dashboard into dist/dashboard. */
export function buildDashboard(): Promise<{ metafile: Metafile }> {
  return build({
    entryPoints: ['main.tsx', 'style.css', 'index.html', 'icon.svg'].map((name) => `dashboard/${name}`),
    outdir: 'dist/dashboard',
    loader: { '.html': 'copy', '.svg': 'copy' },
    bundle: true,
    metafile: true,
    // Chart.js is loaded only by the views that render a chart.
    splitting: true,
    format: 'esm',
    target: ['chrome117', 'firefox128', 'safari17.4'],
    minify: true,
  });
}
