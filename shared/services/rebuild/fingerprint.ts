import { createHash, hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { type AlgorithmName, type AlgorithmParameters, getFingerprintInputs } from '../../algorithms/registry.ts';
import type { Dataset } from '../../dataset/dataset.ts';
import { hashColumns } from '../../math/hash-columns.ts';

/** Identifies the running code by its entry bundle, which contains the algorithms or imports them by content hash. */
export function hashBundle(entryPath: string): string {
  return hash('sha256', readFileSync(entryPath), 'base64url');
}

/**
 * Hashes `otherHashes`, such as the code's, the settings, the ids and the algorithms' declared inputs, so that two rebuilds with equal
 * fingerprints write the same rows. `getParameters` trains an algorithm whose parameters are among its inputs.
 */
export function computeFingerprint(
  dataset: Dataset,
  otherHashes: string[],
  getParameters: (name: AlgorithmName) => AlgorithmParameters,
): string {
  const { settings, interactions } = dataset;
  const digest = createHash('sha256').update(JSON.stringify([otherHashes, settings]));
  hashColumns(digest, [interactions.users, interactions.items], getFingerprintInputs(dataset, getParameters));
  return digest.digest('base64url');
}
