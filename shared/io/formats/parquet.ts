import { brotliDecompressSync, gunzipSync, zstdDecompressSync } from 'node:zlib';
import {
  type AsyncBuffer,
  asyncBufferFromFile,
  type Compressors,
  type FileMetaData,
  parquetMetadataAsync,
  parquetScan,
  parquetSchema,
  type SchemaElement,
  type SchemaTree,
  snappyUncompress,
} from 'hyparquet';
import { InputError } from '../../domain/errors.ts';
import { DAY_MS } from '../../domain/limits.ts';
import { checkColumnCount, checkExpansion, checkNestingDepth, createLimitError } from '../limits.ts';
import type { Chunk, Row } from '../rows.ts';

const MAX_PAGE_BYTES = 128 * 2 ** 20;
/** Bounds the footer and each column chunk, stored or decompressed. */
const MAX_CHUNK_BYTES = 512 * 2 ** 20;
const MAX_CHUNK_VALUE_COUNT = 16_000_000;
/** Values decoded at once. A larger row group is read in several windows. */
const WINDOW_VALUE_COUNT = 4_000_000;
const FIRST_WINDOW_ROW_COUNT = 1024;
const CHUNK_ROW_COUNT = 256;

interface ParquetFile {
  header: string[];
  /** Whether a column is a struct or a list of structs. */
  nested: boolean[];
  /** Streams the rows. With `selected`, only those columns are decoded. */
  readRows: (selected?: number[]) => AsyncGenerator<Chunk>;
}

type Converter = (value: unknown) => unknown;

function createDecompressors(path: string): Compressors {
  const limit =
    (decompress: (input: Uint8Array, options: { maxOutputLength: number }) => Uint8Array) =>
    (input: Uint8Array, outputLength: number): Uint8Array => {
      if (outputLength > MAX_PAGE_BYTES) throw createLimitError(path, 'a page', MAX_PAGE_BYTES, 'bytes');
      // The copy starts at offset 0 of its buffer, as the typed views over a page require.
      return outputLength === 0
        ? new Uint8Array()
        : new Uint8Array(decompress(input, { maxOutputLength: outputLength }));
    };
  return {
    GZIP: limit(gunzipSync),
    ZSTD: limit(zstdDecompressSync),
    BROTLI: limit(brotliDecompressSync),
    SNAPPY: limit((input, { maxOutputLength }) => {
      const output = new Uint8Array(maxOutputLength);
      snappyUncompress(input, output);
      return output;
    }),
  };
}

/** Converts to the values that JSON gives, plus Date. An integer beyond the safe range becomes text. */
function convertValue(value: unknown): unknown {
  if (typeof value === 'string') return value;
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  // pandas writes a missing number as NaN.
  if (value == null || Number.isNaN(value instanceof Date ? value.getTime() : value)) return undefined;
  if (typeof value !== 'object' || value instanceof Date) return value;
  if (value instanceof Uint8Array) return value.toHex();
  if (Array.isArray(value)) return value.map(convertValue);
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, convertValue(child)]));
}

/** Recovers the decimal that a 32-bit float was made from: 4.1, not 4.099999904632568. */
function convertFloat(value: unknown): unknown {
  if (typeof value !== 'number' || Number.isInteger(value) || Number.isNaN(value)) return convertValue(value);
  const rounded = Number(value.toPrecision(7));
  return Math.fround(rounded) === value ? rounded : value;
}

function convertDecimal(value: unknown, scale: number): unknown {
  if (value == null) return undefined;
  const unscaled =
    value instanceof Uint8Array
      ? BigInt.asIntN(value.length * 8, BigInt(`0x0${value.toHex()}`))
      : BigInt(value as bigint);
  const divisor = 10n ** BigInt(scale);
  return unscaled % divisor === 0n ? convertValue(unscaled / divisor) : Number(`${unscaled}e-${scale}`);
}

/** Removes a decimal annotation from `element`, because hyparquet would round the value to a double. */
function createConverter(element: SchemaElement): Converter {
  const { type, converted_type, logical_type } = element;
  if (type === 'FLOAT') return convertFloat;
  if ((converted_type !== 'DECIMAL' && logical_type?.type !== 'DECIMAL') || type === 'BYTE_ARRAY') return convertValue;
  const scale = Math.min(76, element.scale ?? (logical_type?.type === 'DECIMAL' ? logical_type.scale : 0));
  element.converted_type = undefined;
  element.logical_type = undefined;
  return (value) => convertDecimal(value, scale);
}

function isNested({ element, children }: SchemaTree): boolean {
  if (element.converted_type !== 'LIST' && element.logical_type?.type !== 'LIST') return children.length > 0;
  const [repeated] = children;
  return repeated.children.length > 1 || repeated.children.some(isNested);
}

function checkMetadata(path: string, { row_groups }: FileMetaData, fileBytes: number): void {
  let expandedBytes = 0;
  for (const { columns, num_rows } of row_groups) {
    // Run-length encoding stores any number of equal rows in a few bytes.
    expandedBytes += Number(num_rows) * 8;
    for (const { meta_data: chunk } of columns) {
      if (!chunk) continue;
      checkNestingDepth(path, chunk.path_in_schema.length);
      if (chunk.total_uncompressed_size > MAX_CHUNK_BYTES)
        throw createLimitError(path, 'a column chunk', MAX_CHUNK_BYTES, 'bytes');
      if (chunk.num_values > MAX_CHUNK_VALUE_COUNT)
        throw createLimitError(path, 'a column chunk', MAX_CHUNK_VALUE_COUNT, 'values');
      expandedBytes += Number(chunk.total_uncompressed_size);
    }
  }
  checkExpansion(path, fileBytes, expandedBytes);
}

function translateError(error: unknown, path: string): InputError {
  return error instanceof InputError
    ? error
    : new InputError(`${path} cannot be read as Parquet: ${(error as Error).message}`);
}

async function openBuffer(path: string): Promise<AsyncBuffer> {
  const { byteLength, slice } = await asyncBufferFromFile(path);
  return {
    byteLength,
    slice(start, end = byteLength) {
      if (end - start > MAX_CHUNK_BYTES)
        throw createLimitError(path, 'a footer or column chunk', MAX_CHUNK_BYTES, 'bytes');
      return slice(start, end);
    },
  };
}

async function* readRowGroups(
  path: string,
  file: AsyncBuffer,
  metadata: FileMetaData,
  columns: { name: string; index: number; convert: Converter }[],
): AsyncGenerator<Chunk> {
  const parsers = { dateFromDays: (days: number) => new Date(days * DAY_MS).toISOString().slice(0, 10) };
  const names = columns.map(({ name }) => name);
  const width = Math.max(...columns.map(({ index }) => index + 1));
  try {
    const scan = await parquetScan({ file, metadata, parsers, columns: names, compressors: createDecompressors(path) });
    let rowStart = 0;
    for (const group of metadata.row_groups) {
      const groupEnd = rowStart + Number(group.num_rows);
      const chunks = group.columns.filter(({ meta_data }) => names.includes(meta_data?.path_in_schema[0] ?? ''));
      const valueCount = chunks.reduce((sum, { meta_data }) => sum + Number(meta_data?.num_values ?? 0), 1);
      const windowRowCount = Math.ceil((Number(group.num_rows) * WINDOW_VALUE_COUNT) / valueCount);
      while (rowStart < groupEnd) {
        // A short first window keeps sampling cheap.
        const rowEnd = Math.min(groupEnd, rowStart === 0 ? FIRST_WINDOW_ROW_COUNT : rowStart + windowRowCount);
        const values: ArrayLike<unknown>[] = [];
        for (const column of names) values.push(await scan.readColumn({ column, rowStart, rowEnd }));
        for (let offset = 0; offset < rowEnd - rowStart; offset += CHUNK_ROW_COUNT) {
          const rows: Row[] = [];
          for (let row = offset; row < Math.min(offset + CHUNK_ROW_COUNT, rowEnd - rowStart); row++) {
            const cells: Row = new Array(width);
            for (let column = 0; column < columns.length; column++) {
              cells[columns[column].index] = columns[column].convert(values[column][row]);
            }
            rows.push(cells);
          }
          const firstNumber = rowStart + offset + 1;
          yield { rows, locate: (index) => `row ${firstNumber + index}` };
        }
        rowStart = rowEnd;
      }
    }
  } catch (error) {
    throw translateError(error, path);
  }
}

/** Reads and validates the metadata of a Parquet file. */
export async function openParquet(path: string): Promise<ParquetFile> {
  try {
    const file = await openBuffer(path);
    const metadata = await parquetMetadataAsync(file);
    checkMetadata(path, metadata, file.byteLength);
    // pandas stores an unnamed index as a column.
    const trees = parquetSchema(metadata).children.filter(({ element }) => !element.name.startsWith('__index_level_'));
    checkColumnCount(path, trees.length);
    const columns = trees.map(({ element }, index) => ({
      name: element.name,
      index,
      convert: createConverter(element),
    }));
    return {
      header: columns.map(({ name }) => name),
      nested: trees.map(isNested),
      readRows: (selected) =>
        readRowGroups(
          path,
          file,
          metadata,
          columns.filter(({ index }) => selected?.includes(index) ?? true),
        ),
    };
  } catch (error) {
    throw translateError(error, path);
  }
}
