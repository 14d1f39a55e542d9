import { type Event, isRefund } from '../../domain/events/event.ts';
import type { Impression } from '../../domain/events/impression.ts';
import { DAY_MS } from '../../domain/limits.ts';
import type { ExperimentRun } from '../../domain/placements/experiment.ts';
import { decodeRecommendationId, type ListOrigin } from '../../domain/recommendation-id.ts';
import { ITEM_STATISTICS_DAYS } from '../../domain/reports/item-statistics.ts';
import type { Settings } from '../../domain/settings.ts';
import { computeNetPurchases, type NetPurchase } from './net-purchases.ts';
import { addBuyer, createRunOutcomes, createVariantOutcomes } from './outcomes.ts';
import { ALL_PLACEMENTS, createTraffic, type DayCounts, getDayCounts, getItemCounts, type Traffic } from './traffic.ts';

/** What `TrafficBuilder` needs besides the records. */
export interface TrafficContext {
  settings: Pick<Settings, 'attributionWindowDays'>;
  /** Epoch milliseconds. */
  now: number;
  getProductId(item: string): string;
  experimentRuns: ExperimentRun[];
}

interface Click {
  recommendationId: string;
  placement: string;
  product: string;
  at: number;
  sequence: number;
}

/** The impressions of one list, combined. */
interface Display {
  placement: string;
  at: number;
  items: string[];
}

/** A user's first impression in one run. */
interface Exposure {
  variant: string | undefined;
  at: number;
  isCrossover: boolean;
}

/** Bounds the memory for one user. Impressions arrive in time order, so those of one list are rarely this far apart. */
const MAX_BUFFERED_DISPLAYS = 10_000;

/** Negative feedback on a listed item is not a click. */
const NEGATIVE_TYPES = new Set(['dislike', 'undo', 'remove_from_cart']);

/**
 * Reduces events and impressions to `Traffic`. Each user's records must be adjacent, and only the
 * current user's are held in memory. The lines of a guest's order count as one user's.
 */
export class TrafficBuilder {
  private readonly traffic = createTraffic();
  private readonly context: TrafficContext;
  private readonly runs: Map<string | undefined, ExperimentRun>;
  private readonly itemStatisticsStart: number;
  private user?: string;
  private guestOrder?: string;
  /** By recommendationId. */
  private readonly displays = new Map<string, Display>();
  private readonly exposures = new Map<ExperimentRun, Exposure>();
  private clicks: Click[] = [];
  private purchases: Event[] = [];

  constructor(context: TrafficContext) {
    this.context = context;
    this.runs = new Map(context.experimentRuns.map((run) => [run.run, run]));
    this.itemStatisticsStart = context.now - ITEM_STATISTICS_DAYS * DAY_MS;
  }

  addEvent(event: Event): void {
    const { user, order, type, item, at, recommendationId, sequence = 0 } = event;
    if (type !== 'purchase' && recommendationId === undefined) return;
    this.selectUser(user, user === undefined ? order : undefined);
    if (type === 'purchase') this.purchases.push(event);
    if (recommendationId === undefined || at === undefined || isRefund(event) || NEGATIVE_TYPES.has(type)) return;
    const placement = decodeRecommendationId(recommendationId)?.placement;
    if (placement === undefined) return;
    this.clicks.push({ recommendationId, placement, product: this.context.getProductId(item), at, sequence });
    this.traffic.clickTypes.add(type);
  }

  addImpression({ user, recommendationId, items, at }: Impression): void {
    this.selectUser(user, undefined);
    const origin = decodeRecommendationId(recommendationId);
    if (!origin) return;
    if (this.displays.size >= MAX_BUFFERED_DISPLAYS) this.flushDisplays();
    const display = this.displays.getOrInsert(recommendationId, { placement: origin.placement, at, items: [] });
    display.at = Math.min(display.at, at);
    display.items.push(...items);
    this.addExposure(origin, at);
  }

  finish(): Traffic {
    this.flushUser();
    return this.traffic;
  }

  private selectUser(user: string | undefined, guestOrder: string | undefined): void {
    if (user === this.user && guestOrder === this.guestOrder) return;
    this.flushUser();
    [this.user, this.guestOrder] = [user, guestOrder];
  }

  private addExposure({ experimentRun, variant }: ListOrigin, at: number): void {
    const run = this.runs.get(experimentRun);
    if (!run || at > (run.endedAt ?? at)) return;
    const first = this.exposures.getOrInsert(run, { variant, at, isCrossover: false });
    first.isCrossover ||= first.variant !== variant;
    if (at < first.at) Object.assign(first, { variant, at });
  }

  private flushUser(): void {
    const { exposures, clicks, purchases } = this;
    [this.clicks, this.purchases] = [[], []];
    this.flushDisplays();
    if (exposures.size === 0 && clicks.length === 0) return;
    clicks.sort((a, b) => a.at - b.at || a.sequence - b.sequence);
    const netPurchases = computeNetPurchases(purchases, this.context.getProductId);
    this.countClicks(clicks);
    this.creditPurchases(netPurchases, clicks);
    for (const [run, exposure] of exposures) this.countOutcome(run, exposure, netPurchases);
    exposures.clear();
  }

  private addToDay(placement: string, at: number, name: keyof DayCounts, amount = 1): void {
    getDayCounts(this.traffic.days, placement, Math.floor(at / DAY_MS))[name] += amount;
  }

  /** Counts each list once, and each product in it once, however often it was reported. */
  private flushDisplays(): void {
    for (const { placement, at, items } of this.displays.values()) {
      for (const key of [placement, ALL_PLACEMENTS]) this.addToDay(key, at, 'impressions');
      if (at < this.itemStatisticsStart) continue;
      for (const product of new Set(items.map((item) => this.context.getProductId(item)))) {
        getItemCounts(this.traffic.items, placement, product).impressions++;
      }
    }
    this.displays.clear();
  }

  /** Counts one click for each list and product, so that a retry, or a cart event after the view, adds none. */
  private countClicks(clicks: Click[]): void {
    const distinct = Map.groupBy(clicks, ({ recommendationId, product }) => `${recommendationId} ${product}`);
    for (const [{ placement, product, at }] of distinct.values()) {
      for (const key of [placement, ALL_PLACEMENTS]) this.addToDay(key, at, 'clicks');
      if (at >= this.itemStatisticsStart) getItemCounts(this.traffic.items, placement, product).clicks++;
    }
  }

  /** Credits each purchase to the last click on its product. Both lists are in time order. */
  private creditPurchases(purchases: NetPurchase[], clicks: Click[]): void {
    const windowMs = this.context.settings.attributionWindowDays * DAY_MS;
    const lastClicks = new Map<string, Click>();
    const countedOrders = new Map<string, Set<NetPurchase['orderKey']>>();
    let nextClick = 0;
    for (const { product, orderKey, at, revenue } of purchases) {
      for (; clicks[nextClick]?.at <= at; nextClick++) lastClicks.set(clicks[nextClick].product, clicks[nextClick]);
      const click = lastClicks.get(product);
      if (!click || at - click.at > windowMs) continue;
      for (const key of [click.placement, ALL_PLACEMENTS]) {
        const orders = countedOrders.getOrInsertComputed(key, () => new Set());
        if (!orders.has(orderKey)) this.addToDay(key, at, 'orders');
        orders.add(orderKey);
        if (revenue === undefined) this.addToDay(key, at, 'unpricedPurchases');
        else this.addToDay(key, at, 'revenue', revenue);
      }
    }
  }

  /**
   * Counts the user in the variant of their first impression in `run` (intention to treat). Excluding those who
   * saw two variants would bias the result, because signing in, which merges ids, correlates with buying.
   */
  private countOutcome(run: ExperimentRun, exposure: Exposure, purchases: NetPurchase[]): void {
    const variant = run.variants.find(({ id }) => id === exposure.variant);
    if (!variant) return;
    const runOutcomes = this.traffic.runs.getOrInsertComputed(run.run, createRunOutcomes);
    if (exposure.isCrossover) runOutcomes.crossoverUsers++;
    const outcomes = runOutcomes.variants.getOrInsertComputed(variant.id, createVariantOutcomes);
    outcomes.users++;
    const laterPurchases = purchases.filter(({ at }) => at >= exposure.at && at <= (run.endedAt ?? at));
    const revenue = laterPurchases.reduce((sum, purchase) => sum + (purchase.revenue ?? 0), 0);
    if (laterPurchases.length > 0) addBuyer(outcomes, revenue);
  }
}
