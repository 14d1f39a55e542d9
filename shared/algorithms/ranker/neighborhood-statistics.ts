import type { NeighborList } from '../../math/neighbor-list.ts';
import { CHANNEL, WEIGHTS } from './edges.ts';
import { getUserCount, type ItemStatistics, STATISTIC, STATISTIC_COUNT, STATISTIC_UNIT } from './item-statistics.ts';

/** A sum x is stored as log2(1 + `SUM_RESOLUTION` × x). */
const SUM_RESOLUTION = 64;

/** An item's direct row or its finished `edges` list. Both give the same statistics. */
export type WeightedEdges = Pick<NeighborList, 'index' | 'codes'>;

/**
 * Sums the statistics that depend on every item's edges. A request reads only the rows of its history, so these tell
 * the ranker how much edge weight is usual for a candidate (the hubness of Radovanović et al., 2010).
 */
export class NeighborhoodStatisticsBuilder {
  private readonly statistics: ItemStatistics;
  private readonly densities: Float64Array;
  private readonly inflows: Float64Array;

  constructor(statistics: ItemStatistics) {
    this.statistics = statistics;
    this.densities = new Float64Array(statistics.codes.length / STATISTIC_COUNT);
    this.inflows = new Float64Array(this.densities.length);
  }

  addRow(source: number, { index, codes }: WeightedEdges): void {
    if (!codes) return;
    const { inflows } = this;
    const { length } = index;
    const userCount = getUserCount(this.statistics, source);
    let density = 0;
    for (let edge = 0; edge < length; edge++) {
      const cosine = WEIGHTS[codes[CHANNEL.cosine * length + edge]];
      density += cosine * cosine;
      inflows[index[edge]] += userCount * WEIGHTS[codes[CHANNEL.walk * length + edge]];
    }
    this.densities[source] = density;
  }

  /** Returns the statistics of the constructor, with `density` and `inflow` set. */
  finish(): ItemStatistics {
    const { statistics, densities, inflows } = this;
    const codes = new Uint8ClampedArray(statistics.codes);
    const encodeSum = (sum: number): number => Math.log2(1 + SUM_RESOLUTION * sum) / STATISTIC_UNIT;
    for (let item = 0, offset = 0; item < densities.length; item++, offset += STATISTIC_COUNT) {
      const userCount = getUserCount(statistics, item);
      codes[offset + STATISTIC.density] = encodeSum(densities[item]);
      codes[offset + STATISTIC.inflow] = encodeSum(inflows[item] / (1 + userCount));
    }
    return { ...statistics, codes: new Uint8Array(codes.buffer) };
  }
}

/** Returns `statistics` with `density` and `inflow` set. It calls `getRow` once for each liked item. */
export function addNeighborhoodStatistics(
  statistics: ItemStatistics,
  getRow: (item: number) => WeightedEdges,
): ItemStatistics {
  const builder = new NeighborhoodStatisticsBuilder(statistics);
  for (const item of statistics.popularItems.toSorted()) builder.addRow(item, getRow(item));
  return builder.finish();
}
