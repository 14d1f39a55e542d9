import { createWriteStream, lstatSync, openSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { isatty } from 'node:tty';
import { createGzip } from 'node:zlib';
import { InputError } from '../shared/domain/errors.ts';

import { clearProgress, escapeControlCharacters, type OutputFlags } from './output.ts';

/** The help text of `--out`. */
export const OUT_HELP = 'where to write them; .json and .gz in the name count (default: standard output)';

/** Whether `--json` or the extension of `--out` selects JSON. Throws for the extension of an unsupported format. */
export function isJsonOutput({ json, out = '' }: OutputFlags & { out?: string }): boolean {
  if (/\.(xlsx?|ods|tsv|jsonl|ndjson|parquet|zip)(\.gz)?$/i.test(out)) {
    throw new InputError(`${out} would not hold what its name says: end it in .csv or .json, and then .gz if you like`);
  }
  return json === true || /\.json(\.gz)?$/i.test(out);
}

async function* escapeChunks(text: AsyncIterable<string>): AsyncGenerator<string> {
  for await (const chunk of text) yield escapeControlCharacters(chunk);
}

/** Streams text to standard output or a file, gzipped if its name says so. A failure leaves an earlier file as it was. */
export async function writeOutput(text: AsyncIterable<string>, path: string | undefined): Promise<void> {
  // A terminal would interpret escape sequences in users' ids.
  const escapeForTerminal = (fd: number): AsyncIterable<string> => (isatty(fd) ? escapeChunks(text) : text);
  if (path === undefined) {
    return pipeline(escapeForTerminal(process.stdout.fd), process.stdout, { end: false }).finally(clearProgress);
  }
  const encode = /\.gz$/i.test(path) ? createGzip() : new PassThrough();
  // A device, a pipe or a link such as /dev/stdout must not be replaced.
  if (lstatSync(path, { throwIfNoEntry: false })?.isFile() === false) {
    const fd = openSync(path, 'w');
    return pipeline(escapeForTerminal(fd), encode, createWriteStream(path, { fd }));
  }
  const partial = `${path}.partial`;
  try {
    await pipeline(text, encode, createWriteStream(partial));
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}
