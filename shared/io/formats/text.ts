import { createReadStream } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { InputError, quote } from '../../domain/errors.ts';
import { checkExpansion, checkRecordLength, createLimitError, MAX_ROW_LENGTH } from '../limits.ts';
import { FileOptionError } from '../option-error.ts';
import type { SingleFileOptions } from '../options.ts';

/** The number of characters that format detection reads. */
export const HEAD_LENGTH = 20_000;
/** Rows from larger slices survive young-generation collections, and V8 then pretenures all later rows. */
const SLICE_BYTES = 8192;
const GZIP_MAGIC = '\x1f\x8b';

function translateError(error: unknown, path: string): unknown {
  const { code = '', syscall, message } = error as NodeJS.ErrnoException;
  if (code === 'ENOENT') return new InputError(`${path} does not exist`);
  if (syscall) return new InputError(`${path} cannot be read: ${message}`);
  return code.startsWith('Z_') ? new InputError(`${path} is a damaged gzip file (${message})`) : error;
}

/** The first four bytes, as Latin-1 text. */
export async function readMagic(path: string): Promise<string> {
  try {
    if (!(await stat(path)).isFile()) throw new InputError(`${path} is a directory or a pipe: name a file on disk`);
    await using file = await open(path);
    return (await file.read(Buffer.alloc(4), 0, 4, 0)).buffer.toString('latin1');
  } catch (error) {
    throw translateError(error, path);
  }
}

function createEncodingError(path: string, problem: string, { optionNames }: SingleFileOptions): FileOptionError {
  return new FileOptionError(`${path} ${problem}`, [
    { option: optionNames.encoding, value: 'windows-1252', purpose: 'For Excel\'s plain "CSV" in Western languages' },
    { option: optionNames.encoding, value: 'utf-16', purpose: 'For its "Unicode text"' },
  ]);
}

/** Streams a file's text, decompressing gzip. */
export async function* readText(path: string, options: SingleFileOptions): AsyncGenerator<string> {
  const { encoding = 'utf-8' } = options;
  const isGzip = (await readMagic(path)).startsWith(GZIP_MAGIC);
  try {
    const decoder = new TextDecoder(encoding, { fatal: true });
    const file = createReadStream(path, { highWaterMark: 262_144 });
    // Errors reach the reader through the last stream.
    const gunzip = isGzip ? pipeline(file, createGunzip({ chunkSize: 262_144 }), () => {}) : undefined;
    let byteCount = 0;
    let blankLength = 0;
    for await (const bytes of gunzip ?? file) {
      byteCount += bytes.length;
      checkExpansion(path, file.bytesRead, byteCount);
      for (let offset = 0; offset < bytes.length; offset += SLICE_BYTES) {
        const text = decoder.decode(bytes.subarray(offset, offset + SLICE_BYTES), { stream: true });
        blankLength = /\S/.test(text) ? 0 : blankLength + text.length;
        if (blankLength > MAX_ROW_LENGTH) throw createLimitError(path, 'blank text', MAX_ROW_LENGTH, 'characters');
        yield text;
      }
    }
    yield decoder.decode();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ERR_ENCODING_NOT_SUPPORTED') {
      throw createEncodingError(path, `cannot be read in the unknown encoding ${quote(encoding)}`, options);
    }
    throw code === 'ERR_ENCODING_INVALID_ENCODED_DATA'
      ? createEncodingError(path, `is not valid ${encoding} text`, options)
      : translateError(error, path);
  }
}

/** Reads enough of a text file's start to identify its format. */
export async function readHead(path: string, options: SingleFileOptions): Promise<string> {
  let head = '';
  for await (const text of readText(path, options)) {
    head += text;
    if (head.length > HEAD_LENGTH && head.trim()) break;
  }
  if (!head.trim()) throw new InputError(`${path} is empty`);
  if (head.slice(0, 4).includes('\0')) throw createEncodingError(path, 'begins with NUL characters', options);
  return head;
}

/** Streams a file's text in slices that each end with `newline`. */
export async function* readLines(path: string, newline: string, options: SingleFileOptions): AsyncGenerator<string> {
  let rest = '';
  for await (const text of readText(path, options)) {
    const end = text.lastIndexOf(newline) + 1;
    if (end > 0) {
      yield rest + text.slice(0, end);
      rest = '';
    }
    rest += text.slice(end);
    checkRecordLength(path, rest.length);
  }
  if (rest) yield rest + newline;
}

/** Counts the occurrences of `part` in `text` before the offset `end`. */
export function countOccurrences(part: string, text: string, end = text.length): number {
  let count = 0;
  for (let index = text.indexOf(part); index >= 0 && index < end; index = text.indexOf(part, index + 1)) count++;
  return count;
}

/** Returns the line terminator of a file that starts with `head`. CRLF counts as LF. */
export function detectNewline(head: string): '\n' | '\r' {
  return countOccurrences('\r', head) > 2 * countOccurrences('\n', head) ? '\r' : '\n';
}
