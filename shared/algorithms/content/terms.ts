import { NOT_ASCII, normalizeText } from '../../domain/text.ts';

const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;
const UNSPACED_RUN = /([\p{sc=Han}\p{sc=Hira}\p{sc=Kana}ー\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]+)/u;
const MAX_CATEGORY_DEPTH = 8;
const MAX_NAME_WORDS = 4;
const MAX_TEXT_WORDS = 100;

function getCharacterBigrams(run: string): string[] {
  const characters = [...run];
  return characters.length === 1 ? characters : characters.slice(1).map((second, index) => characters[index] + second);
}

/** Splits `text` into normalized words, or into character bigrams for scripts without spaces. */
export function tokenize(text: string): string[] {
  const normalized = normalizeText(text);
  if (!NOT_ASCII.test(normalized)) return normalized.match(WORD) ?? [];
  return normalized
    .split(UNSPACED_RUN)
    .flatMap((run, index) => (index % 2 ? getCharacterBigrams(run) : (run.match(WORD) ?? [])));
}

/** Returns `category` and, if it is a path such as `Clothing > Shirts`, its ancestors. */
export function getCategoryTerms(category: string): string[] {
  const segments = normalizeText(category)
    .split('>', MAX_CATEGORY_DEPTH)
    .map((segment) => segment.trim());
  return segments.map((_, depth) => segments.slice(0, depth + 1).join('>'));
}

/** Returns one term for a short value, such as a brand or an author, and the words of a longer one. */
export function getValueTerms(value: string): string[] {
  const words = tokenize(value);
  if (words.length > MAX_NAME_WORDS) return words.slice(0, MAX_TEXT_WORDS);
  return value.trim() ? [normalizeText(value)] : [];
}
