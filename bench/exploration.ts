import { createEmptyModel, type ServingContext } from '../shared/algorithms/serving-context.ts';
import { runSync } from '../shared/algorithms/task.ts';
import { Catalog } from '../shared/domain/catalog/catalog.ts';
import type { ItemCounts } from '../shared/domain/reports/item-statistics.ts';
import { resolveSettings } from '../shared/domain/settings.ts';
import { hashText } from '../shared/math/hash.ts';
import { buildPage } from '../shared/serving/placements/page.ts';
import type { Measurement } from './measurement.ts';

const LIST_LENGTH = 8;
const INCUMBENT_COUNT = 40;
const NEW_ITEM_COUNT = 10;
const NEW_ITEM_RATE = 0.01;
const CHALLENGER_ID = 'new-7';
/** The lists that are served between two rebuilds, which is when the bandit's counts are updated. */
const LISTS_PER_REBUILD = 500;

interface SimulationOptions {
  share: number;
  /** The click rate of one of the new items. */
  challengerRate: number;
  rebuildCount: number;
  seed: number;
}

/** The lists between two rebuilds. */
interface Period {
  /** The expected clicks for each list. */
  clicks: number;
  /** The share of the lists that had the challenger. */
  challengerShare: number;
}

/** The popularity ranking stays fixed, so only exploration can show a new item. */
function createContext(incumbentIds: string[], newIds: string[]): ServingContext {
  const ranking = { ids: incumbentIds, score: Float32Array.from(incumbentIds, (_, rank) => INCUMBENT_COUNT - rank) };
  return {
    settings: resolveSettings(),
    catalog: new Catalog([
      ...incumbentIds.map((id) => ({ id, createdAt: '2020-01-01T00:00:00.000Z' })),
      ...newIds.map((id) => ({ id, createdAt: '2026-01-01T00:00:00.000Z' })),
    ]),
    model: {
      ...createEmptyModel(),
      metadata: { hasRatings: false, popularPages: 1 },
      readPopularPages: () => [ranking],
    },
    readUsers: () => [],
    findDeletedUsers: () => new Set(),
  };
}

/** Serves a popular list to simulated visitors. The incumbents' click rates fall evenly from 4% to 1% by rank. */
export function simulateExploration({ share, challengerRate, rebuildCount, seed }: SimulationOptions): Period[] {
  let drawCount = 0;
  const random = (): number => hashText(String(drawCount++), seed) / 2 ** 32;
  const incumbentIds = Array.from({ length: INCUMBENT_COUNT }, (_, rank) => `old-${rank}`);
  const newIds = Array.from({ length: NEW_ITEM_COUNT }, (_, index) => `new-${index}`);
  const rates = new Map(incumbentIds.map((id, rank) => [id, 0.04 - (0.03 * rank) / (INCUMBENT_COUNT - 1)]));
  rates.set(CHALLENGER_ID, challengerRate);
  const counts = new Map<string, ItemCounts>();
  const context = createContext(incumbentIds, newIds);
  const placements = [{ id: 'home', type: 'popular', parameters: { n: LIST_LENGTH }, exploration: { share } }];
  return Array.from({ length: rebuildCount }, () => {
    const inputs = { placements, itemStatistics: new Map([['home', structuredClone(counts)]]), random };
    const period = { clicks: 0, challengerShare: 0 };
    for (let index = 0; index < LISTS_PER_REBUILD; index++) {
      for (const { id } of runSync(buildPage(context, inputs, {}))[0].items) {
        const rate = rates.get(id) ?? NEW_ITEM_RATE;
        const itemCounts = counts.getOrInsert(id, { impressions: 0, clicks: 0 });
        itemCounts.impressions++;
        if (random() < rate) itemCounts.clicks++;
        period.clicks += rate / LISTS_PER_REBUILD;
        if (id === CHALLENGER_ID) period.challengerShare += 1 / LISTS_PER_REBUILD;
      }
    }
    return period;
  });
}

/** The clicks of a list that explores in one slot of eight, against the same list without exploration. */
export function benchExploration(): Measurement[] {
  const [seedCount, rebuildCount, windowLength] = [10, 40, 10];
  const [{ clicks: baselineClicks }] = simulateExploration({ share: 0, challengerRate: 0, rebuildCount: 1, seed: 0 });
  return [NEW_ITEM_RATE, 0.08].flatMap((challengerRate) => {
    const runs = Array.from({ length: seedCount }, (_, seed) =>
      simulateExploration({ share: 1 / LIST_LENGTH, challengerRate, rebuildCount, seed }),
    );
    return [0, rebuildCount - windowLength].map((start) => {
      const periods = runs.flatMap((run) => run.slice(start, start + windowLength));
      const getMean = (name: keyof Period): number =>
        periods.reduce((sum, period) => sum + period[name], 0) / periods.length;
      const lists = `lists ${start * LISTS_PER_REBUILD + 1} to ${(start + windowLength) * LISTS_PER_REBUILD}`;
      return {
        workload: `A new item with a click rate of ${challengerRate}, in ${Math.round(100 * getMean('challengerShare'))}% of ${lists}`,
        ours: 1000 * getMean('clicks'),
        baseline: 'No exploration',
        theirs: 1000 * baselineClicks,
        unit: 'clicks per 1,000 lists',
        goal: 'Higher is better',
      };
    });
  });
}
