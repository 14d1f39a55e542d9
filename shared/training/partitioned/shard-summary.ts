import { type EventLog, EventLogBuilder, iterateEvents } from '../../dataset/event-log.ts';
import type { InteractionMatrix } from '../../dataset/interactions.ts';
import { addCounts, type EventCounts, mergeInteractions, type Shard } from '../../dataset/shards.ts';
import { addVerifiedUsers, createVerifiedUsers, type VerifiedUsers } from '../../dataset/visitor-quota.ts';
import { IdIndex } from '../../math/id-index.ts';
import { rankIds } from '../../math/id-ranking.ts';
import { computeMaximum } from '../../math/statistics.ts';
import { ActivityMerger } from './activity-merger.ts';
import { isSampled } from './sampling.ts';

/** The counts of a set of shards, and some of their users. Summaries of disjoint sets can be merged. Plain data. */
export interface ShardSummary {
  /** Its items are those of all the shards. */
  interactions: InteractionMatrix;
  visitorEvents?: EventLog;
  eventCounts: EventCounts;
  /** Whether the days of `eventCounts.activity` are rounded. */
  isActivityRounded: boolean;
  verifiedUsers: VerifiedUsers;
  hasRatings: boolean;
  /** The time of the newest event in a user's sequence, or 0. */
  newestTime: number;
}

/** What bounds the size of a merged summary. Every merger of one rebuild must have the same values. */
export interface SummaryLimits {
  /** The sampling rates of `interactions` and of `visitorEvents`. */
  userRate: number;
  visitorRate: number;
  /** The newest day of the whole history. */
  newestDay: number;
  activityValueCount: number;
}

/** Returns the summary of one shard, with all its users. */
export function summarizeShard(shard: Shard): ShardSummary {
  const { interactions, visitorEvents, events, via, activity, recent, earlier } = shard;
  const verifiedUsers = createVerifiedUsers();
  addVerifiedUsers(verifiedUsers, interactions);
  return {
    interactions,
    visitorEvents,
    eventCounts: { events, via, activity, recent, earlier },
    isActivityRounded: false,
    verifiedUsers,
    hasRatings: interactions.rating !== undefined,
    newestTime: interactions.sequences ? computeMaximum(interactions.sequences.time, 0) : 0,
  };
}

/** Sums the counts of summaries and samples their users. Apart from the samples, it holds only values by item. */
export class SummaryMerger {
  readonly verifiedUsers = createVerifiedUsers();
  private readonly limits: SummaryLimits;
  private readonly items: IdIndex;
  private readonly sampleParts: InteractionMatrix[] = [];
  private visitorLog = new EventLogBuilder();
  private readonly activity: ActivityMerger;
  private readonly counts = { events: 0, via: new Map(), recent: new Map(), earlier: new Map() };
  private hasRatings = false;
  private newestTime = 0;

  /** The result has `extraItems`, even if they have no events. */
  constructor(limits: SummaryLimits, extraItems: string[] = []) {
    this.limits = limits;
    this.items = new IdIndex(extraItems);
    this.activity = new ActivityMerger(limits.newestDay, limits.activityValueCount);
  }

  addSummary(summary: ShardSummary): void {
    const { interactions, visitorEvents, eventCounts, verifiedUsers } = summary;
    const { counts, items, limits } = this;
    const mapping = Int32Array.from(interactions.items, (id) => items.add(id));
    const isIncluded = (user: number): boolean => isSampled(interactions.users[user], limits.userRate);
    this.sampleParts.push(mergeInteractions([interactions], items.ids, [mapping], isIncluded));
    for (const event of visitorEvents ? iterateEvents(visitorEvents) : []) {
      // The suffix makes this sample independent of the later samples of users.
      if (isSampled(`${event.user} visitor`, limits.visitorRate)) this.visitorLog.add(event);
    }
    this.verifiedUsers.userCount += verifiedUsers.userCount;
    addCounts(this.verifiedUsers.countsByItem, verifiedUsers.countsByItem);
    this.activity.add(eventCounts.activity, summary.isActivityRounded);
    counts.events += eventCounts.events;
    for (const name of ['via', 'recent', 'earlier'] as const) addCounts(counts[name], eventCounts[name]);
    this.hasRatings ||= summary.hasRatings;
    this.newestTime = Math.max(this.newestTime, summary.newestTime);
  }

  /** Removes and returns the sampled events of visitors, if there are any. */
  takeVisitorEvents(): EventLog | undefined {
    const { visitorLog } = this;
    this.visitorLog = new EventLogBuilder();
    return visitorLog.length > 0 ? visitorLog.finish() : undefined;
  }

  /** The result does not depend on how the shards were grouped into the added summaries. */
  finishSummary(): ShardSummary {
    const { verifiedUsers, hasRatings, newestTime } = this;
    const { sorted, ranks } = rankIds(this.items.ids);
    const parts = this.sampleParts.splice(0);
    return {
      interactions: mergeInteractions(parts, sorted, Array(parts.length).fill(ranks)),
      visitorEvents: this.takeVisitorEvents(),
      eventCounts: { ...this.counts, activity: this.activity.merge() },
      isActivityRounded: this.activity.isRounded,
      verifiedUsers,
      hasRatings,
      newestTime,
    };
  }
}
