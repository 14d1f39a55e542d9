import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

const PACKAGE_DIRECTORY = /^.*node_modules\/(@[^/]+\/)?[^/]+/;

/** The licences of the libraries in the bundles, which must travel with their code. Each text is given once. */
export function formatLicenseNotices(bundles: Metafile[]): string {
  const inputs = bundles.flatMap(({ inputs }) => Object.keys(inputs));
  const directories = new Set(inputs.flatMap((path) => PACKAGE_DIRECTORY.exec(path)?.[0] ?? []));
  const packagesByLicenseText = new Map<string, Set<string>>();
  for (const directory of [...directories].sort()) {
    const { name, license } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'));
    const file = readdirSync(directory).find((entry) => /^licen[cs]e/i.test(entry));
    const text = file ? readFileSync(join(directory, file), 'utf8').trim() : `Licence: ${license}`;
    packagesByLicenseText.set(text, (packagesByLicenseText.get(text) ?? new Set<string>()).add(name));
  }
  return Array.from(packagesByLicenseText, ([text, names]) => `${[...names].join('\n')}\n\n${text}\n`).join(
    `\n${'-'.repeat(80)}\n\n`,
  );
}
