import type { EventSequence } from '../../dataset/interactions.ts';
import { DAY_MS, MINUTE_MS } from '../../domain/limits.ts';
import { FeatureKernel, MIN_SUM_SCALE } from './feature-kernel.ts';
import { type HistoryItem, type HistorySummary, summarizeHistory } from './history.ts';
import { type ItemStatistics, STATISTIC, STATISTIC_COUNT, STATISTIC_UNIT } from './item-statistics.ts';
import { type CandidateOptions, type Candidates, getCandidateLimit, retrieveCandidates } from './retrieval.ts';
import { createSources, type RowReader, type Source, setIsolatedWeights } from './sources.ts';
import { roundRequestTime, SESSION_TIMEOUT_MS } from './steps.ts';
import { SUM_COUNT } from './sum-layout.ts';

// The layout of a candidate's features: sums, then item statistics, then features of the user's own events of the item.
/** Statistic s of `STATISTIC` is feature `STATISTIC_OFFSET` + s. */
export const STATISTIC_OFFSET = SUM_COUNT;
const AGE_MISMATCH_FEATURE = STATISTIC_OFFSET + STATISTIC_COUNT;
const REPEAT_OFFSET = AGE_MISMATCH_FEATURE + 1;
/** log2(1 + the user's events of the item, decayed by steps). It is 0 outside the history. */
export const REPEAT_COUNT_FEATURE = REPEAT_OFFSET + 1;
export const FEATURE_COUNT = REPEAT_OFFSET + 12;
/** Features of the request: the scale of each sum, then properties of the history. */
export const CONTEXT_COUNT = SUM_COUNT + 12;

const floatScratch = new Float32Array(1);
const bitScratch = new Int32Array(floatScratch.buffer);

/** Returns log2(1 + `value`) for `value` ≥ 0, to within 0.01: Mitchell's approximation (1962) with a quadratic term. */
function approximateLog(value: number): number {
  floatScratch[0] = 1 + value;
  const bits = bitScratch[0];
  const fraction = (bits & 0x7fffff) * 2 ** -23;
  return (bits >> 23) - 127 + fraction * (1.3466 - 0.3466 * fraction);
}

export interface RankingRequest extends CandidateOptions {
  /** The user's stored events, followed by the request's `item` parameters (`appendSession`). */
  history: EventSequence;
  /** The time that the list is for. */
  at: number;
  /** Whether the rows were built with events of this history, whose items then count towards each other's edges. */
  isHistoryInModel: boolean;
}

/** The candidates of one request. The arrays are overwritten by the next `prepare`. */
export interface PreparedRequest extends Candidates {
  sources: Source[];
  context: Float32Array;
}

/** Retrieves candidates and computes their features. Training and serving both use it. */
export class FeatureExtractor {
  private readonly statistics: ItemStatistics;
  private readonly isOrdered: boolean;
  private readonly context = new Float32Array(CONTEXT_COUNT);
  private kernel: FeatureKernel;
  private items: Int32Array = new Int32Array();
  private referenceCount = 0;
  /** By candidate after the first `referenceCount`. */
  private historyItems: (HistoryItem | undefined)[] = [];
  private stepCount = 0;
  /** log2(1 + days from `at` to the model's newest event). It is 0 for a live request. */
  private requestAge = 0;

  constructor(statistics: ItemStatistics, isOrdered: boolean) {
    this.statistics = statistics;
    this.isOrdered = isOrdered;
    const size = { itemCount: statistics.codes.length / STATISTIC_COUNT, entryCount: 0 };
    this.kernel = new FeatureKernel(isOrdered, FEATURE_COUNT, { ...size, candidateCount: getCandidateLimit(size) });
  }

  /** Selects the candidates of `request`. The other methods refer to the last request that was prepared. */
  prepare(request: RankingRequest, readRow: RowReader): PreparedRequest {
    const { statistics, isOrdered } = this;
    const at = roundRequestTime(request.history, request.at);
    const summary = summarizeHistory(request.history, isOrdered ? at : Number.NEGATIVE_INFINITY);
    const sources = createSources(summary.items, readRow, statistics, isOrdered);
    const kernel = this.loadKernel(request, sources);
    const { items, referenceCount } = retrieveCandidates(
      kernel,
      summary.items,
      sources.length,
      statistics.popularItems,
      request,
    );
    if (!isOrdered) setIsolatedWeights(sources, kernel.arrays.totals);
    kernel.loadWeights(sources);
    kernel.exports.computeSums(sources.length, items.length, referenceCount);
    this.items = items;
    this.stepCount = summary.stepCount;
    this.requestAge = isOrdered ? approximateLog(Math.max(0, statistics.newestTime - at) / DAY_MS) : 0;
    this.historyItems = [];
    for (const entry of summary.items) {
      const candidate = this.findCandidate(entry.item);
      if (candidate >= 0) this.historyItems[candidate - referenceCount] = entry;
    }
    this.referenceCount = referenceCount;
    this.writeSumContext();
    this.writeHistoryContext(summary, sources, request.isHistoryInModel);
    return { items, referenceCount, sources, context: this.context };
  }

  /** Returns the index of `item` among the candidates, or -1. */
  findCandidate(item: number): number {
    return this.kernel.arrays.candidateSlots[item] - 1;
  }

  /**
   * Returns the weighted sum of the relevances of the edges to a candidate, and that of its squared content cosines.
   * The latter is 0 for an item of the history.
   */
  getEvidence(candidate: number): { relevance: number; contentMatch: number } {
    const { totals, contentMatches } = this.kernel.arrays;
    const contentMatch = this.getHistoryItem(candidate) ? 0 : contentMatches[candidate];
    return { relevance: totals[this.items[candidate]], contentMatch };
  }

  /** Returns `FEATURE_COUNT` features for each of the indices `candidates`. The next call overwrites them. */
  computeFeatures(candidates: ArrayLike<number>): Float32Array {
    const { exports, arrays } = this.kernel;
    arrays.rows.set(candidates);
    exports.writeSumFeatures(candidates.length);
    for (let row = 0; row < candidates.length; row++) {
      this.writeItemFeatures(arrays.rows[row], arrays.features, row * FEATURE_COUNT);
    }
    return arrays.features.subarray(0, candidates.length * FEATURE_COUNT);
  }

  /** Returns the result of `computeFeatures`, as 16-bit multiples of `unit`. The next call overwrites it. */
  computeQuantizedFeatures(candidates: ArrayLike<number>, unit: number): Int16Array {
    const { buffer, byteOffset, length } = this.computeFeatures(candidates);
    this.kernel.exports.quantizeFeatures(length, unit);
    return new Int16Array(buffer, byteOffset, length);
  }

  /** Returns a kernel that has `sources`, no candidates, and room for the request. */
  private loadKernel(request: RankingRequest, sources: Source[]): FeatureKernel {
    const { items } = this;
    const { candidateSlots } = this.kernel.arrays;
    for (let candidate = 0; candidate < items.length; candidate++) candidateSlots[items[candidate]] = 0;
    const size = {
      itemCount: request.itemCount,
      candidateCount: getCandidateLimit(request),
      entryCount: sources.reduce(
        (sum, { edges, content }) => sum + edges.index.length + (content?.index.length ?? 0),
        0,
      ),
    };
    if (!this.kernel.hasCapacity(size)) this.kernel = new FeatureKernel(this.isOrdered, FEATURE_COUNT, size);
    this.kernel.loadSources(sources, size.entryCount);
    return this.kernel;
  }

  private getHistoryItem(candidate: number): HistoryItem | undefined {
    return candidate < this.referenceCount ? undefined : this.historyItems[candidate - this.referenceCount];
  }

  /** Writes the nonzero features that are not sums to `output`, in the row that starts at `offset`. */
  private writeItemFeatures(candidate: number, output: Float32Array, offset: number): void {
    const { items } = this;
    const { codes } = this.statistics;
    const start = items[candidate] * STATISTIC_COUNT;
    const statisticOffset = offset + STATISTIC_OFFSET;
    for (let statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
      output[statisticOffset + statistic] = start < codes.length ? codes[start + statistic] * STATISTIC_UNIT : 0;
    }
    output[offset + AGE_MISMATCH_FEATURE] = Math.abs(output[statisticOffset + STATISTIC.eventAge] - this.requestAge);

    let next = offset + REPEAT_OFFSET;
    const entry = this.getHistoryItem(candidate);
    if (!entry) return;
    const logAgeDays = approximateLog(entry.age / DAY_MS);
    const meanInterval = (entry.firstAge - entry.age) / Math.max(1, entry.eventCount - 1);
    output[next++] = 1;
    output[next++] = approximateLog(entry.stepDecayedCount);
    output[next++] = approximateLog(entry.timeDecayedCount);
    output[next++] = approximateLog(entry.eventCount);
    output[next++] = approximateLog(entry.purchaseCount);
    output[next++] = Math.min(1, entry.eventCount / this.stepCount);
    output[next++] = entry.strength;
    output[next++] = Number(entry.stepIndex === 0);
    output[next++] = 2 / (2 + entry.stepIndex);
    output[next++] = approximateLog(entry.age / MINUTE_MS);
    // The time since the last event, relative to this user's and to all users' interval between repeats.
    output[next++] = meanInterval && logAgeDays - approximateLog(meanInterval / DAY_MS);
    output[next++] = logAgeDays - output[statisticOffset + STATISTIC.repeatInterval];
  }

  /** Normalizing over items outside the history makes their features independent of `excludeSeen`. */
  private writeSumContext(): void {
    const { laneFeatures, largestSums } = this.kernel.arrays;
    for (let lane = 0; lane < laneFeatures.length; lane++) {
      if (laneFeatures[lane] < SUM_COUNT)
        this.context[laneFeatures[lane]] = approximateLog(largestSums[lane] / MIN_SUM_SCALE);
    }
  }

  private writeHistoryContext(summary: HistorySummary, sources: Source[], isHistoryInModel: boolean): void {
    const { items, eventCount, stepCount, sessionLength, idleTime, previousGap } = summary;
    const logUserCount = sources.reduce(
      (sum, source) => sum + source.retrievalWeight * approximateLog(source.userCount),
      0,
    );
    const values = [
      Number(isHistoryInModel),
      approximateLog(items.length),
      1 / Math.max(1, items.length),
      items.length / Math.max(1, eventCount),
      logUserCount,
    ];
    if (this.isOrdered) {
      values.push(
        approximateLog(stepCount),
        approximateLog(sessionLength),
        approximateLog(idleTime / 1000),
        1 / (1 + idleTime / SESSION_TIMEOUT_MS),
        approximateLog(previousGap / 1000),
        items[0]?.strength ?? 0,
        this.requestAge,
      );
    }
    this.context.set(values, SUM_COUNT);
  }
}
