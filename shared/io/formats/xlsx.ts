import { posix } from 'node:path';
import { isDateFormat } from 'numfmt';
import { openPromise } from 'yauzl';
import { InputError, quote } from '../../domain/errors.ts';
import { DAY_MS } from '../../domain/limits.ts';
import { checkColumnCount, checkExpansion, checkRecordLength, createLimitError, MAX_HEADER_ROW } from '../limits.ts';
import { FileOptionError } from '../option-error.ts';
import type { SingleFileOptions } from '../options.ts';
import type { Chunk, Row } from '../rows.ts';
import { parseXml, type XmlVisitor } from './xml.ts';

/** Bounds each part that is held in memory, of which the shared strings are the largest. */
const MAX_RETAINED_PART_BYTES = 128 * 2 ** 20;
const MAX_ZIP_ENTRY_COUNT = 10_000;
/** The built-in date and time formats of ECMA-376, by `numFmtId`. */
const BUILT_IN_DATE_FORMAT = /^(1[4-9]|2[0-27-9]|3[0-6]|4[5-7]|5[0-8])$/;

interface Workbook {
  sheets: string[];
  readRows: () => AsyncGenerator<Chunk>;
}

interface CellFormat {
  isDate: boolean;
  /** The digit count of a format such as `00000`, which displays leading zeros. */
  paddedLength: number;
}

/** Streams the text of one zip entry. yauzl verifies the declared sizes. */
async function* readPart(path: string, name: string, maxBytes: number): AsyncGenerator<string> {
  try {
    const zip = await openPromise(path, { autoClose: false });
    using _ = { [Symbol.dispose]: () => zip.close() };
    if (zip.entryCount > MAX_ZIP_ENTRY_COUNT)
      throw createLimitError(path, 'a zip directory', MAX_ZIP_ENTRY_COUNT, 'entries');
    for await (const entry of zip.eachEntry()) {
      if (entry.fileName !== name) continue;
      checkExpansion(path, entry.compressedSize, entry.uncompressedSize);
      if (entry.uncompressedSize > maxBytes) throw createLimitError(path, `the part ${quote(name)}`, maxBytes, 'bytes');
      const decoder = new TextDecoder();
      for await (const bytes of await zip.openReadStreamPromise(entry)) yield decoder.decode(bytes, { stream: true });
      return;
    }
    throw new InputError(`${path} is a zip archive with no ${quote(name)}: unpack it, or save it as .xlsx`);
  } catch (error) {
    throw error instanceof InputError
      ? error
      : new InputError(`${path} is a damaged workbook: ${(error as Error).message}`);
  }
}

async function visitPart(path: string, name: string | undefined, visitor: XmlVisitor): Promise<void> {
  if (name) for await (const _ of parseXml(path, readPart(path, name, MAX_RETAINED_PART_BYTES), visitor));
}

/** Decodes OOXML's escapes for control characters, such as `_x000D_`. */
function unescapeText(text: string): string {
  return text.replace(/_x([\da-f]{4})_/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
}

async function readSharedStrings(path: string, part: string | undefined): Promise<string[]> {
  const strings: string[] = [];
  let runs: string[] = [];
  await visitPart(path, part, {
    onClose(name, text) {
      if (name === 't') runs.push(text);
      // A phonetic guide is not part of the cell's text.
      else if (name === 'rPh') runs.pop();
      else if (name === 'si') {
        strings.push(unescapeText(runs.join('')));
        runs = [];
      }
    },
  });
  return strings;
}

async function readCellFormats(path: string, part: string | undefined): Promise<CellFormat[]> {
  const customFormats = new Map<string, CellFormat>();
  const formats: CellFormat[] = [];
  let section = '';
  await visitPart(path, part, {
    onOpen(name, { numFmtId = '0', formatCode = '' }, depth) {
      if (depth === 2) section = name;
      else if (section === 'numFmts') {
        const paddedLength = /^0{2,32}$/.test(formatCode) ? formatCode.length : 0;
        customFormats.set(numFmtId, { isDate: isDateFormat(formatCode), paddedLength });
      } else if (section === 'cellXfs' && name === 'xf') {
        formats.push(customFormats.get(numFmtId) ?? { isDate: BUILT_IN_DATE_FORMAT.test(numFmtId), paddedLength: 0 });
      }
    },
  });
  return formats;
}

/** Formats a serial date as ISO 8601 without an offset: a date, a time of day, or both. */
function formatSerialDate(serial: number, epochMs: number): string {
  const text = new Date(epochMs + Math.round(serial * DAY_MS)).toISOString().replace(/(\.000)?Z$/, '');
  return serial < 1 ? text.slice(11) : text.replace('T00:00:00', '');
}

function parseNumericCell(text: string, format: CellFormat | undefined, epochMs: number): unknown {
  const value = Number(text);
  if (!Number.isFinite(value)) return text;
  if (format?.isDate && value >= 0 && value < 3e6) return formatSerialDate(value, epochMs);
  if (format?.paddedLength && /^\d{1,15}$/.test(text)) return text.padStart(format.paddedLength, '0');
  // A nonzero digit after the 15th shows that the writer was not a spreadsheet, and did not round.
  if (/^-?\d{15}0*[1-9]\d*$/.test(text)) return text;
  return Number.isInteger(value) ? value : Number(value.toPrecision(15));
}

/** The 0-based column index of a cell reference such as `AB12`. */
function parseColumnIndex(reference: string): number {
  let number = 0;
  for (let offset = 0; reference.charCodeAt(offset) > 64; offset++)
    number = number * 26 + (reference.charCodeAt(offset) & 31);
  return number - 1;
}

async function* readSheet(
  path: string,
  part: string,
  parseCell: (text: string, attributes: Record<string, string>) => unknown,
): AsyncGenerator<Chunk> {
  let rows: Row[] = [];
  let rowNumbers: number[] = [];
  let row: Row = [];
  let rowNumber = 0;
  let lastFilledRow = 0;
  let rowLength = 0;
  let cell: Record<string, string> = {};
  let runs: string[] = [];
  let column = -1;
  const visitor: XmlVisitor = {
    onOpen(name, attributes) {
      if (name === 'row') [row, rowNumber, rowLength, column] = [[], Number(attributes.r ?? rowNumber + 1), 0, -1];
      else if (name === 'c')
        [cell, runs, column] = [attributes, [], attributes.r ? parseColumnIndex(attributes.r) : column + 1];
    },
    onClose(name, text) {
      if (name === 'v' || name === 't') {
        rowLength += text.length + 1;
        checkRecordLength(path, rowLength);
        if (text !== '') runs.push(text);
      } else if (name === 'rPh') runs.pop();
      else if (name === 'c' && runs.length > 0) {
        checkColumnCount(path, column + 1);
        while (row.length < column) row.push('');
        row[column] = parseCell(runs.join(''), cell);
      } else if (name === 'row' && row.length > 0) {
        // Blank rows above the header keep its row number true.
        for (; lastFilledRow + 1 < Math.min(rowNumber, MAX_HEADER_ROW); lastFilledRow++) {
          rows.push([]);
          rowNumbers.push(lastFilledRow + 1);
        }
        lastFilledRow = rowNumber;
        rows.push(row);
        rowNumbers.push(rowNumber);
      }
    },
  };
  for await (const _ of parseXml(path, readPart(path, part, Number.POSITIVE_INFINITY), visitor)) {
    const numbers = rowNumbers;
    yield { rows, locate: (index) => `row ${numbers[index]}` };
    [rows, rowNumbers] = [[], []];
  }
}

/** Opens the worksheet of an .xlsx file that `options.sheet` names, or else the first visible one. */
export async function openWorkbook(path: string, { sheet, optionNames }: SingleFileOptions): Promise<Workbook> {
  // Keyed both by relationship id and by the last segment of the relationship type.
  const parts = new Map<string, string>();
  await visitPart(path, 'xl/_rels/workbook.xml.rels', {
    onOpen(_, { Id, Type = '', Target = '' }) {
      for (const key of [Id, posix.basename(Type)]) parts.set(key, posix.resolve('/xl', Target).slice(1));
    },
  });

  const sheets: { name: string; part?: string; isVisible: boolean }[] = [];
  let epochMs = Date.UTC(1899, 11, 30);
  await visitPart(path, 'xl/workbook.xml', {
    onOpen(name, attributes) {
      if (name === 'workbookPr' && /^(1|true)$/.test(attributes.date1904)) epochMs = Date.UTC(1904, 0, 1);
      if (name !== 'sheet') return;
      const id = Object.entries(attributes).find(([key]) => key.endsWith(':id'))?.[1] ?? '';
      sheets.push({
        name: attributes.name,
        part: parts.get(id),
        isVisible: (attributes.state ?? 'visible') === 'visible',
      });
    },
  });
  const part = sheets.find(({ name, isVisible }) => (sheet ? name === sheet : isVisible))?.part;
  if (!part) {
    throw new FileOptionError(
      `${path} has no sheet${sheet ? ` named ${quote(sheet)}` : ''}`,
      sheets
        .slice(0, 20)
        .map(({ name }) => ({ option: optionNames.sheet, value: name, purpose: `To read ${quote(name)}` })),
    );
  }

  const strings = await readSharedStrings(path, parts.get('sharedStrings'));
  const formats = await readCellFormats(path, parts.get('styles'));
  const parseCell = (text: string, { t: type = 'n', s: style = '0' }: Record<string, string>): unknown => {
    if (type === 'n') return parseNumericCell(text, formats[Number(style)], epochMs);
    if (type === 's') return strings[Number(text)] ?? '';
    return type === 'b' ? String(text === '1') : unescapeText(text);
  };
  return { sheets: sheets.map(({ name }) => name), readRows: () => readSheet(path, part, parseCell) };
}
