import { type ItemStatistics, STATISTIC_COUNT } from '../algorithms/ranker/item-statistics.ts';
import type { IdIndex } from '../math/id-index.ts';
import { NO_NEIGHBORS } from '../math/neighbor-list.ts';
import { decodeLists, encodeLists } from './list-codec.ts';

// The stored format of the statistics row: `newestTime` as a little-endian 64-bit float, then a `ranking` list of
// `popularItems` whose codes are their statistics.

const TIME_BYTES = 8;

function getItemCodes(codes: Uint8Array, index: number): Uint8Array {
  return codes.subarray(index * STATISTIC_COUNT, (index + 1) * STATISTIC_COUNT);
}

/** `ids` are the ids that the item indices of `statistics` refer to. */
export function encodeStatistics(statistics: ItemStatistics, ids: readonly string[], commonIds: IdIndex): Buffer {
  const { popularItems: index, newestTime } = statistics;
  const codes = new Uint8Array(index.length * STATISTIC_COUNT);
  for (const [rank, item] of index.entries()) codes.set(getItemCodes(statistics.codes, item), rank * STATISTIC_COUNT);
  const header = Buffer.alloc(TIME_BYTES);
  header.writeDoubleLE(newestTime);
  const list = { index, score: new Float32Array(index.length), codes };
  return Buffer.concat([header, encodeLists([{ name: 'ranking', list, ids }], commonIds)]);
}

/** The decoded item indices refer to `table`, as in `decodeLists`. */
export function decodeStatistics(bytes: Uint8Array, table: IdIndex, commonCount: number): ItemStatistics {
  const { ranking = NO_NEIGHBORS } = decodeLists(bytes.subarray(TIME_BYTES), table, commonCount);
  const { index: popularItems, codes: storedCodes = new Uint8Array() } = ranking;
  const codes = new Uint8Array(table.ids.length * STATISTIC_COUNT);
  for (const [rank, item] of popularItems.entries()) codes.set(getItemCodes(storedCodes, rank), item * STATISTIC_COUNT);
  return { codes, popularItems, newestTime: Buffer.from(bytes.subarray(0, TIME_BYTES)).readDoubleLE() };
}
