import { InputError } from '../domain/errors.ts';
import { type AggregationContext, aggregateEvents } from './aggregate-events.ts';
import { type EventLog, EventLogBuilder, getEventAt, UNDATED } from './event-log.ts';
import type { InteractionMatrix } from './interactions.ts';
import {
  assignStepTimes,
  holdOutLastBaskets,
  holdOutLastItems,
  holdOutLastSessions,
  type Protocol,
} from './protocols.ts';
import {
  findTimeQuantile,
  getPairIndices,
  hashPair,
  hasMostlyReturningUsers,
  selectNewestPairs,
} from './split-helpers.ts';

/**
 * `time` splits at one global time, `latest` holds out each user's newest pairs, and `random` selects by a hash of the
 * ids.
 */
export const SPLITS = ['time', 'latest', 'random'] as const;
export type SplitKind = (typeof SPLITS)[number];

const HOLDOUT_FRACTION = 0.2;

/** A train/test split of an event log. */
export interface Split {
  kind: SplitKind | Protocol;
  /** Under `time`, the last instant of the training data. */
  cutAt?: number;
  train: EventLog;
  test: EventLog;
}

/** Returns a predicate that holds out each user's events from the first of their newest pairs onward. */
function createUserCutoffPredicate(
  log: EventLog,
  interactions: InteractionMatrix,
  { getProductId }: AggregationContext,
): (row: number) => boolean {
  const { users, items, itemIndices, at } = interactions;
  const cutoffs = new Map<string, { time: number; hash: number }>();
  for (const [user, id] of users.entries()) {
    const [first] = selectNewestPairs(interactions, user, getPairIndices(interactions, user), HOLDOUT_FRACTION);
    if (first !== undefined)
      cutoffs.set(id, { time: at?.[first] ?? UNDATED, hash: hashPair(id, items[itemIndices[first]]) });
  }
  const products = getProductId ? log.items.map(getProductId) : log.items;
  return (row) => {
    const user = log.users[log.user[row]];
    const cutoff = cutoffs.get(user);
    if (!cutoff) return false;
    const time = at && log.at ? log.at[row] : UNDATED;
    return (time - cutoff.time || hashPair(user, products[log.item[row]]) - cutoff.hash) >= 0;
  };
}

function partitionLog(
  log: EventLog,
  isHeldOut: (row: number) => boolean,
  droppedRows?: ReadonlySet<number>,
): Pick<Split, 'train' | 'test'> {
  const [train, test] = [new EventLogBuilder(), new EventLogBuilder()];
  for (let row = 0; row < log.length; row++) {
    if (!droppedRows?.has(row)) (isHeldOut(row) ? test : train).add(getEventAt(log, row));
  }
  return { train: train.finish(), test: test.finish() };
}

/** Holds out about a fifth of the events. The order and repetition of the rows make no difference. */
export function splitLog(log: EventLog, context: AggregationContext, requestedKind?: SplitKind): Split {
  const { interactions } = aggregateEvents(log, context);
  const { at } = log;
  if (!at || !interactions.at || requestedKind === 'random') {
    if (requestedKind && requestedKind !== 'random')
      throw new InputError(`split ${requestedKind} needs a file with times`, 'split');
    return {
      kind: 'random',
      ...partitionLog(log, createUserCutoffPredicate(log, { ...interactions, at: undefined }, context)),
    };
  }
  const cutAt = findTimeQuantile(interactions.at.toSorted(), HOLDOUT_FRACTION);
  if (requestedKind ? requestedKind === 'time' : hasMostlyReturningUsers(interactions, interactions.at, cutAt)) {
    return { kind: 'time', cutAt, ...partitionLog(log, (row) => at[row] > cutAt) };
  }
  return { kind: 'latest', ...partitionLog(log, createUserCutoffPredicate(log, interactions, context)) };
}

/** Holds out the events that `protocol` tests on. `testUsers` limits the users of `last-basket`. */
export function splitByProtocol(
  givenLog: EventLog,
  { getProductId }: AggregationContext,
  protocol: Protocol,
  testUsers?: ReadonlySet<string>,
): Split {
  if (protocol === 'last-basket' && !(givenLog.order ?? givenLog.at ?? givenLog.sequence)) {
    throw new InputError('split last-basket needs a file with orders, times or positions', 'split');
  }
  const log = assignStepTimes(givenLog, protocol);
  const { testRows, droppedRows } = {
    'leave-one-out': () => holdOutLastItems(log, getProductId),
    sessions: () => holdOutLastSessions(log, HOLDOUT_FRACTION, givenLog.at !== undefined),
    'last-basket': () => holdOutLastBaskets(log, testUsers),
  }[protocol]();
  return { kind: protocol, ...partitionLog(log, (row) => testRows.has(row), droppedRows) };
}
