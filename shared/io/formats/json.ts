import { InputError } from '../../domain/errors.ts';
import { checkNestingDepth, checkRecordLength, MAX_NESTING_DEPTH } from '../limits.ts';
import type { SingleFileOptions } from '../options.ts';
import type { Chunk } from '../rows.ts';
import { parseJson, parseNumberLiteral } from '../values/json.ts';
import { detectNewline, readLines, readText } from './text.ts';

/** A parsed JSON object. */
export type JsonRecord = Record<string, unknown>;

/** An element of a list in a JSON document. */
export interface ListEntry {
  /** The name of the list that holds it; empty when the document is that list. */
  list: string;
  value: unknown;
}

function measureDepth(value: unknown, depth = 0): number {
  if (typeof value !== 'object' || value === null || depth > MAX_NESTING_DEPTH) return depth;
  let deepest = depth + 1;
  for (const child of Object.values(value)) deepest = Math.max(deepest, measureDepth(child, depth + 1));
  return deepest;
}

/** The parser drops U+FEFF from strings, which would change an id. A lone surrogate, valid in no id, replaces it during parsing. */
const BOM_PLACEHOLDER = '\\udfff';

/** The entries of the lists in one JSON document, in constant memory. `paths` are such as `$.events.*`. */
export async function* readJsonLists(
  path: string,
  paths: string[],
  options: SingleFileOptions,
): AsyncGenerator<Chunk<ListEntry>> {
  const { Tokenizer, TokenParser, TokenType } = await import('@streamparser/json');
  const tokenizer = new (class extends Tokenizer {
    protected override parseNumber(literal: string): number {
      // The parser passes token values through unchanged, so text is safe here.
      return parseNumberLiteral(literal) as number;
    }
  })();
  const parser = new TokenParser({ paths, keepStack: false });
  let depth = 0;
  let recordLength = 0;
  tokenizer.onToken = (parsed) => {
    if (parsed.token === TokenType.LEFT_BRACE || parsed.token === TokenType.LEFT_BRACKET)
      checkNestingDepth(path, ++depth);
    else if (parsed.token === TokenType.RIGHT_BRACE || parsed.token === TokenType.RIGHT_BRACKET) depth--;
    parser.write(parsed);
  };
  let rows: (ListEntry & { key: unknown })[] = [];
  let hasPlaceholders = false;
  parser.onValue = ({ value: parsed, key, stack }) => {
    const value = hasPlaceholders ? parseJson(JSON.stringify(parsed).replaceAll(BOM_PLACEHOLDER, '\uFEFF')) : parsed;
    rows.push({ list: String(stack[1]?.key ?? ''), key, value });
  };
  tokenizer.onError = (error) => {
    throw error instanceof InputError ? error : new InputError(`${path} is not valid JSON: ${error.message}`);
  };
  for await (const text of readText(path, options)) {
    hasPlaceholders ||= text.includes('\uFEFF');
    if (text) tokenizer.write(text.replaceAll('\uFEFF', BOM_PLACEHOLDER));
    recordLength = rows.length > 0 ? 0 : recordLength + text.length;
    checkRecordLength(path, recordLength);
    const taken = rows;
    rows = [];
    yield { rows: taken, locate: (index) => `entry ${taken[index].list}[${taken[index].key}]` };
  }
  if (!parser.isEnded) throw new InputError(`${path} ends in the middle of its JSON: it is truncated`);
}

async function* readJsonLines(
  path: string,
  newline: string,
  options: SingleFileOptions,
): AsyncGenerator<Chunk<unknown>> {
  let line = 1;
  for await (const text of readLines(path, newline, options)) {
    const first = line;
    const lines = text.split(newline).slice(0, -1);
    line += lines.length;
    const rows = lines.map((json) => (json.trim() ? parseJson(json) : {}));
    for (const [index, row] of rows.entries()) {
      if (lines[index].length > 2 * MAX_NESTING_DEPTH) checkNestingDepth(path, measureDepth(row));
    }
    yield { rows, locate: (index) => `line ${first + index}` };
  }
}

/** The first line may be a stray one, which is then rejected as such. */
export function isJson(head: string): boolean {
  return /^\s*(\{\s*["}]|\[\s*[{\]]|.*\r?\n\{"\w)/.test(head);
}

/** The values of a JSON Lines file or of one JSON list. A blank line is `{}`, and one that is not JSON undefined. */
export async function* readJsonValues(
  path: string,
  head: string,
  options: SingleFileOptions,
): AsyncGenerator<Chunk<unknown>> {
  if (!head.trimStart().startsWith('[')) return yield* readJsonLines(path, detectNewline(head), options);
  for await (const { rows, locate } of readJsonLists(path, ['$.*'], options)) {
    yield { rows: rows.map(({ value }) => value), locate };
  }
}
