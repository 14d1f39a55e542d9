import { build, type Metafile } from 'esbuild';

const FOR_BROWSERS = { bundle: true, metafile: true as const, target: ['chrome111', 'firefox115', 'safari16.4'] };

/** Bundles the widget as a script and as the module `alsoliked/widget`, and the demo storefront's assets. */
export function buildWidget(): Promise<{ metafile: Metafile }>[] {
  return [
    build({
      ...FOR_BROWSERS,
      entryPoints: ['widget/script.ts'],
      outfile: 'dist/functions/public-read/widget.js',
      minify: true,
    }),
    build({
      ...FOR_BROWSERS,
      entryPoints: ['widget/index.ts'],
      outfile: 'dist/widget.js',
      format: 'esm',
      minify: true,
    }),
    build({
      ...FOR_BROWSERS,
      entryPoints: ['cli/storefront/shop.js', 'cli/storefront/shop.css'],
      outdir: 'dist/storefront',
    }),
  ];
}
