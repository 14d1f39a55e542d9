import { hash } from 'node:crypto';
import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { Settings } from '../../shared/domain/settings.ts';

/** The content of `state.json`, which the local stack keeps beside its tables. The field names are a stored format. */
export interface DirectoryState {
  /** The rating scale of the last start. */
  ratingScale: Settings['ratingScale'];
  /** The `getPathKey` of the file that alone determined `ratingScale`, if one did. */
  ratingScaleSource?: string;
  /** The time that the demo shop is dated from, while it is being loaded. */
  demoFrom?: number;
  /** Whether the directory was created with the demo shop, and so has the demo storefront. */
  hasDemo?: boolean;
  /** The `fingerprintFiles` of the files that were last loaded in full. */
  loaded?: string;
  /** The settings of the last start, as JSON. */
  builtWith?: string;
}

export function getPathKey(path: string): string {
  return hash('sha256', resolve(path)).slice(0, 6);
}

/** Each file gets its own directory, so that it is not mixed with the demo shop or another file by accident. */
export function getDefaultDirectory(file: string | undefined, isEmpty: boolean | undefined): string {
  return join('.alsoliked', file === undefined ? (isEmpty ? 'own' : 'demo') : `${basename(file)}-${getPathKey(file)}`);
}

/** Returns a hash that changes with any of the files, or with `readOptions`. */
export function fingerprintFiles(paths: string[], readOptions: unknown): string {
  const versions = paths.map((path) => [resolve(path), statSync(path).size, statSync(path).mtimeMs]);
  return hash('sha256', JSON.stringify([versions, readOptions]));
}

export function readJsonFile<Value>(path: string): Value | undefined {
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;
}

/** Replaces the file atomically. */
export function writeJsonFile(path: string, value: unknown): void {
  writeFileSync(`${path}.new`, JSON.stringify(value));
  renameSync(`${path}.new`, path);
}
