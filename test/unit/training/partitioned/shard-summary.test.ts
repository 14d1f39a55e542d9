import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { toDay } from '../../../../shared/dataset/activity.ts';
import { iterateEvents } from '../../../../shared/dataset/event-log.ts';
import { ShardBuilder } from '../../../../shared/dataset/shards.ts';
import { DAY_MS } from '../../../../shared/domain/limits.ts';
import { resolveSettings } from '../../../../shared/domain/settings.ts';
import { toVisitorUser } from '../../../../shared/domain/visitors.ts';
import { createRandom } from '../../../../shared/math/random.ts';
import { SummaryMerger, summarizeShard } from '../../../../shared/training/partitioned/shard-summary.ts';

const NOW = Date.UTC(2025, 0, 1);
const context = { settings: resolveSettings({}), now: NOW };

function createShard(userCount, shardIndex) {
  const random = createRandom(shardIndex);
  const builder = new ShardBuilder(context);
  for (let index = 0; index < userCount; index++) {
    const id = `user-${shardIndex}-${index}`;
    const user = index % 5 === 4 ? toVisitorUser(id) : id;
    for (let event = 0; event < 3; event++) {
      const item = `item-${Math.floor(random() * (2 + shardIndex))}`;
      builder.add({ user, item, type: 'view', at: NOW - Math.floor(random() * 400 * DAY_MS) });
    }
  }
  return builder.finish();
}

function mergeSummaries(summaries, limits) {
  const merger = new SummaryMerger(limits);
  for (const summary of summaries) merger.addSummary(summary);
  return merger.finishSummary();
}

const toComparable = ({ visitorEvents, ...summary }) => ({
  ...summary,
  visitorEvents: visitorEvents && [...iterateEvents(visitorEvents)],
});

test('a summary does not depend on how its shards are grouped, whichever groups round their days', () => {
  const roundingOutcomes = new Set();
  const userCounts = fc.array(fc.constantFrom(0, 5, 150), { minLength: 2, maxLength: 4 });
  fc.assert(
    fc.property(userCounts, fc.nat(), fc.constantFrom(1500, 1e6), (counts, position, activityValueCount) => {
      const limits = { userRate: 0.5, visitorRate: 0.5, newestDay: toDay(NOW), activityValueCount };
      const summaries = counts.map(createShard).map(summarizeShard);
      const boundary = 1 + (position % (counts.length - 1));
      const groups = [summaries.slice(0, boundary), summaries.slice(boundary)].map((group) =>
        mergeSummaries(group, limits),
      );
      roundingOutcomes.add(groups.filter(({ isActivityRounded }) => isActivityRounded).length);
      expect(toComparable(mergeSummaries(groups, limits))).toEqual(toComparable(mergeSummaries(summaries, limits)));
    }),
    { seed: 1, numRuns: 60 },
  );
  expect(roundingOutcomes).toEqual(new Set([0, 1, 2]));
});
