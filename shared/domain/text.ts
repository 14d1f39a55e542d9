/** Matches any character outside ASCII. */
export const NOT_ASCII = /\P{ASCII}/u;
const LATIN_ACCENTS = /(?<=\p{sc=Latin})\p{M}+/gu;

/** Text without its letter case, width or Latin accents. */
export function normalizeText(text: string): string {
  const unaccented = NOT_ASCII.test(text) ? text.normalize('NFKD').replace(LATIN_ACCENTS, '').normalize('NFC') : text;
  return unaccented.toLowerCase().trim();
}

/** Formats one UTF-16 code unit as `\uXXXX`. */
export function toUnicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
