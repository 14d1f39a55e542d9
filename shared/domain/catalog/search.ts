import { LRUCache } from 'lru-cache';
import { Bitset } from '../../math/bitset.ts';
import { hashInteger } from '../../math/hash.ts';
import { compareIds } from '../../math/id-index.ts';
import { normalizeText } from '../text.ts';
import type { Catalog, CatalogIndex } from './catalog.ts';
import type { Entry } from './entry.ts';

interface SearchDocument {
  entryId: string;
  id: string;
  title: string;
  /** The words of the title and the id, each between spaces. */
  words: string;
}

const APOSTROPHES = /['‘’ʼ`´]/g;
const WORD_SEPARATORS = /[^\p{L}\p{N}\p{M}]+/gu;

/** How a text maps to the bits of a signature. */
interface SignatureScheme {
  bitCount: number;
  hashText(text: string): number[];
}

/** The most ids that the cached results hold together. */
const MAX_CACHED_IDS = 2 ** 20;
/** The memory of a cached result besides its ids, in ids. */
const RESULT_OVERHEAD = 200;
const MIN_CAPACITY = 1024;

function normalizeSearchText(text: string): string {
  return normalizeText(text.replace(APOSTROPHES, '')).replace(/\s+/g, ' ');
}

function delimitWords(text: string): string {
  return ` ${text} `.replace(WORD_SEPARATORS, ' ');
}

function buildDocument(entry: Entry): SearchDocument {
  const [id, title] = [entry.id, entry.title ?? ''].map(normalizeSearchText);
  return { entryId: entry.id, id, title, words: delimitWords(`${title} ${id}`) };
}

/** A bit for each three consecutive code units. An id and a title of usual lengths set about an eighth of the bits. */
const TRIGRAMS: SignatureScheme = {
  bitCount: 512,
  hashText(text) {
    const bits: number[] = [];
    for (let start = 0; start + 3 <= text.length; start++) {
      const trigram = (text.charCodeAt(start) << 20) ^ (text.charCodeAt(start + 1) << 10) ^ text.charCodeAt(start + 2);
      bits.push(hashInteger(trigram) % this.bitCount);
    }
    return bits;
  },
};

/** Three bits for each code unit and each two consecutive ones, because a short term has too few to be selective. */
const SHORT_GRAMS: SignatureScheme = {
  bitCount: 1024,
  hashText(text) {
    const bits: number[] = [];
    const addGram = (gram: number): void => {
      const hash = hashInteger(gram);
      for (let shift = 0; shift < 30; shift += 10) bits.push((hash >>> shift) % this.bitCount);
    };
    for (let start = 0; start < text.length; start++) {
      addGram(text.charCodeAt(start));
      if (start > 0) addGram((text.charCodeAt(start - 1) << 16) | text.charCodeAt(start));
    }
    return bits;
  },
};

/** A bit-sliced signature file over the ids and titles of `documents`. */
class SignatureFile {
  private readonly documents: readonly (SearchDocument | undefined)[];
  private readonly scheme: SignatureScheme;
  /** For each signature bit, the documents that have it. */
  private slices: Bitset[] = [];
  private capacity = 0;

  constructor(documents: readonly (SearchDocument | undefined)[], scheme: SignatureScheme) {
    this.documents = documents;
    this.scheme = scheme;
    this.rebuild();
  }

  /** Call after the document at `index` was added, replaced or removed. */
  update(index: number): void {
    if (index === this.capacity) this.rebuild();
    for (const slice of this.slices) slice.delete(index);
    this.addSignature(index);
  }

  /** Yields the indices of the documents that contain all of `terms`, and of a few others. */
  findCandidates(terms: string[]): Iterable<number> {
    const found = Bitset.createFull(this.capacity);
    for (const bit of new Set(terms.flatMap((term) => this.scheme.hashText(term))))
      found.intersectWith(this.slices[bit]);
    return found.iterate(0, this.documents.length);
  }

  private addSignature(index: number): void {
    const { id = '', title = '' } = this.documents[index] ?? {};
    for (const text of [id, title]) for (const bit of this.scheme.hashText(text)) this.slices[bit].add(index);
  }

  private rebuild(): void {
    this.capacity = Math.max(MIN_CAPACITY, Math.ceil(1.5 * this.documents.length));
    this.slices = Array.from({ length: this.scheme.bitCount }, () => Bitset.createEmpty(this.capacity));
    for (const index of this.documents.keys()) this.addSignature(index);
  }
}

/** The entries' documents, their signature files, and the results of recent queries. */
class SearchIndex implements CatalogIndex {
  /** By query. A common term matches much of the catalog, which each page would otherwise rank again. */
  readonly results = new LRUCache<string, readonly string[]>({
    maxSize: MAX_CACHED_IDS,
    sizeCalculation: (ids, query) => RESULT_OVERHEAD + query.length + ids.length,
  });
  private readonly documents: (SearchDocument | undefined)[] = [];
  private readonly indexById = new Map<string, number>();
  /** Each is built on first use. */
  private readonly signatureFiles = new Map<SignatureScheme, SignatureFile>();

  constructor(catalog: Catalog) {
    for (const entry of catalog.entries()) this.update(entry.id, undefined, entry);
  }

  update(id: string, before: Entry | undefined, after: Entry | undefined): void {
    const [oldEntry, newEntry] = [before, after].map((entry) => (entry?.deleted ? undefined : entry));
    if (oldEntry && newEntry && oldEntry.title === newEntry.title) return;
    if (this.results.size > 0) this.results.clear();
    const index = this.indexById.getOrInsert(id, this.indexById.size);
    this.documents[index] = newEntry && buildDocument(newEntry);
    for (const file of this.signatureFiles.values()) file.update(index);
  }

  /** Yields the documents that contain all of `terms`, and a few others. */
  *findCandidates(terms: string[]): Generator<SearchDocument> {
    const scheme = terms.some(({ length }) => length >= 3) ? TRIGRAMS : SHORT_GRAMS;
    const file = this.signatureFiles.getOrInsertComputed(scheme, () => new SignatureFile(this.documents, scheme));
    for (const index of file.findCandidates(terms)) {
      const document = this.documents[index];
      if (document) yield document;
    }
  }
}

function rankMatches(index: SearchIndex, query: string, phrase: string): string[] {
  const terms = [...new Set(phrase.split(' '))];
  const phraseWords = delimitWords(phrase);
  const termWords = terms.map(delimitWords);
  const termPrefixes = termWords.map((word) => word.trimEnd());
  const matches: { entryId: string; rank: number; titleLength: number }[] = [];
  for (const { entryId, id, title, words } of index.findCandidates(terms)) {
    if (!terms.every((term) => title.includes(term) || id.includes(term))) continue;
    const rank = [
      entryId === query,
      id === phrase,
      title === phrase,
      words.includes(phraseWords),
      termWords.every((word) => words.includes(word)),
      termPrefixes.every((prefix) => words.includes(prefix)),
      true,
    ].indexOf(true);
    matches.push({ entryId, rank, titleLength: title.length });
  }
  matches.sort((a, b) => a.rank - b.rank || a.titleLength - b.titleLength || compareIds(a.entryId, b.entryId));
  return matches.map(({ entryId }) => entryId);
}

/**
 * Returns the ids of the entries whose id or title contains every term of `query`. The order is: the exact id, the id in
 * another case, the exact title, the phrase, whole words, word prefixes, substrings. Shorter titles break ties, then ids.
 */
export function searchCatalog(catalog: Catalog, query: string): readonly string[] {
  const index = catalog.getIndex('search', () => new SearchIndex(catalog));
  const cached = index.results.get(query);
  if (cached) return cached;
  const phrase = normalizeSearchText(query);
  const ids =
    phrase === '' ? catalog.getSortedIds().filter((id) => catalog.get(id)) : rankMatches(index, query, phrase);
  index.results.set(query, ids);
  return ids;
}
