import { SAXParser } from 'sax';
import { InputError, quote } from '../../domain/errors.ts';
import { checkNestingDepth, checkRecordLength } from '../limits.ts';
import type { Chunk } from '../rows.ts';
import type { JsonRecord } from './json.ts';

/** Element names have no namespace prefix. `depth` is 1 for the root. */
export interface XmlVisitor {
  onOpen?: (name: string, attributes: Record<string, string>, depth: number) => void;
  /** `text` is the element's text after its last child. */
  onClose?: (name: string, text: string, depth: number) => void;
}

/** A feed may give these twice, as its own element and with the `g:` prefix. */
const SINGLE_VALUED = new Set(['id', 'title', 'link', 'description']);

function stripPrefix(name: string): string {
  return name.slice(name.indexOf(':') + 1);
}

/** Streams XML into `visitor`, yielding the length of each parsed slice. Entities declared in a DTD are errors. */
export async function* parseXml(
  path: string,
  slices: AsyncIterable<string>,
  visitor: XmlVisitor,
): AsyncGenerator<number> {
  const parser = new SAXParser(true);
  let depth = 0;
  let text = '';
  parser.onopentag = ({ name, attributes }) => {
    checkNestingDepth(path, ++depth);
    text = '';
    visitor.onOpen?.(stripPrefix(name), attributes, depth);
  };
  parser.ontext = parser.oncdata = (part) => {
    text += part;
    checkRecordLength(path, text.length);
  };
  parser.onclosetag = (name) => {
    visitor.onClose?.(stripPrefix(name), text, depth);
    depth--;
    text = '';
  };
  parser.onerror = ({ message }) => {
    throw new InputError(`${path} is not valid XML at line ${parser.line + 1}: ${message.split('\n')[0]}`);
  };
  for await (const slice of slices) {
    parser.write(slice);
    checkRecordLength(path, parser.position - (parser.startTagPosition || 0));
    yield slice.length;
  }
  parser.close();
}

/** Streams the entries of an RSS or Atom feed as records. A repeated element gives an array. */
export async function* readFeed(path: string, slices: AsyncIterable<string>): AsyncGenerator<Chunk<JsonRecord>> {
  let rows: JsonRecord[] = [];
  let entry: Map<string, string[]> | undefined;
  let entryDepth = 0;
  let entryCount = 0;
  let recordLength = 0;
  const addValue = (name: string, value = ''): void => {
    if (value.trim() !== '') entry?.getOrInsert(name, []).push(value.trim());
  };
  const visitor: XmlVisitor = {
    onOpen(name, attributes, depth) {
      if (depth === 1 && !['rss', 'feed', 'RDF'].includes(name)) {
        throw new InputError(
          `${path} is markup with the root element ${quote(name)}: expected an RSS or Atom product feed`,
        );
      }
      if (!entry && (name === 'item' || name === 'entry')) [entry, entryDepth] = [new Map(), depth];
      else if (name === 'link' && depth === entryDepth + 1) addValue(name, attributes.href);
    },
    onClose(name, text, depth) {
      if (depth === entryDepth + 1) addValue(name, text);
      if (!entry || depth !== entryDepth) return;
      const toCell = (key: string, values: string[]): unknown =>
        values.length > 1 && !SINGLE_VALUED.has(key) ? values : values.at(-1);
      rows.push(Object.fromEntries(Array.from(entry, ([key, values]) => [key, toCell(key, values)])));
      entry = undefined;
    },
  };
  for await (const length of parseXml(path, slices, visitor)) {
    recordLength = rows.length > 0 ? 0 : recordLength + length;
    checkRecordLength(path, recordLength);
    const firstNumber = entryCount + 1;
    entryCount += rows.length;
    yield { rows, locate: (index) => `entry ${firstNumber + index}` };
    rows = [];
  }
}
