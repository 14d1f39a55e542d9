import { MAX_HISTORY_EVENTS } from '../../algorithms/ranker/history.ts';
import type { TrainingSequences } from '../../algorithms/ranker/steps.ts';
import { DISLIKED, type EventSequence, sliceEvents } from '../../dataset/interactions.ts';
import { gatherEvents, SAME_STEP } from '../../dataset/sequences.ts';
import { MINUTE_MS } from '../../domain/limits.ts';
import { createRange } from '../../math/csr-matrix.ts';
import { createRandom, type Random, shuffle } from '../../math/random.ts';

/** The share of known users' steps, or unordered items, that one fold holds out at most. */
export const HELD_OUT_SHARE = 0.12;
/** Where only some users are split, each gives up to this share of their unordered items, so that a case has more targets. */
const MAX_USER_SHARE = 0.25;
/** The share of a fold's users who are held out whole, to stand for visitors that the model has not seen. */
const NEW_USER_SHARE = 0.04;
/** A new user's cases are at most this many of the first steps. */
const MAX_NEW_USER_STEPS = 12;
/** Besides the next step, this many later steps are targets, which together have the label `LATER_LABEL`. */
const LATER_STEP_COUNT = 8;
const LATER_LABEL = 0.3;
/** A case inside an order has up to this many of its lines in the history, as if they had just been put in the cart. */
const MAX_CART_LINES = 5;
/** The share of orders that give such a case, its label, and the share of such cases without the earlier history. */
const CART_CASE_SHARE = 0.5;
const CART_LABEL = 0.5;
const ANONYMOUS_CART_SHARE = 0.25;

/** A simulated request, and what the user did next. */
interface HeldOutCase {
  user: number;
  history: EventSequence;
  at: number;
  isHistoryInModel: boolean;
  /** The label of each target item. */
  targets: Map<number, number>;
}

interface Fold {
  /** The events from which the rows and statistics for `cases` are built. No target is among them. */
  training: TrainingSequences;
  /** Generated on demand, in a seeded order of users. */
  cases: Iterable<HeldOutCase>;
}

/** Returns the index of the first event of each step of `events`, followed by the number of events. */
function getStepOffsets({ flags }: EventSequence): number[] {
  const offsets: number[] = [];
  for (let event = 0; event < flags.length; event++)
    if (event === 0 || !(flags[event] & SAME_STEP)) offsets.push(event);
  offsets.push(flags.length);
  return offsets;
}

/** Adds the liked events in [`start`, `end`) to `targets`. Labels grow with strength, and sum to `label` × √count. */
function addTargets(
  targets: Map<number, number>,
  events: EventSequence,
  start: number,
  end: number,
  label: number,
): void {
  const share = label / Math.sqrt(end - start);
  for (let event = start; event < end; event++) {
    if (events.flags[event] & DISLIKED) continue;
    const value = share * Math.sqrt(events.strength[event]);
    if (value > (targets.get(events.item[event]) ?? 0)) targets.set(events.item[event], value);
  }
}

/** Yields a case before each step in [`firstStep`, `endStep`), and a case inside each such step of several events. */
function* generateSequenceCases(
  user: number,
  events: EventSequence,
  [firstStep, endStep]: [number, number],
  isHistoryInModel: boolean,
  random: Random,
): Generator<HeldOutCase> {
  const offsets = getStepOffsets(events);
  for (let step = firstStep; step < endStep; step++) {
    const [start, end] = [offsets[step], offsets[step + 1]];
    const at = events.time[start];
    if (start > 0) {
      const targets = new Map<number, number>();
      addTargets(targets, events, start, end, 1);
      const laterEnd = offsets[Math.min(offsets.length - 1, step + 1 + LATER_STEP_COUNT)];
      addTargets(targets, events, end, laterEnd, LATER_LABEL / Math.sqrt(LATER_STEP_COUNT));
      yield { user, history: sliceEvents(events, 0, start), at, isHistoryInModel, targets };
    }
    if (end - start < 2 || random() > CART_CASE_SHARE) continue;
    const lines = shuffle(createRange(start, end), random);
    const cartSize = 1 + Math.floor(random() ** 2 * Math.min(MAX_CART_LINES, lines.length - 1));
    const historyStart =
      isHistoryInModel && random() >= ANONYMOUS_CART_SHARE ? Math.max(0, start - MAX_HISTORY_EVENTS) : start;
    const reordered = gatherEvents(events, [...createRange(historyStart, start), ...lines]);
    const historyLength = start - historyStart + cartSize;
    for (let line = start - historyStart; line < historyLength; line++) reordered.flags[line] &= DISLIKED;
    const targets = new Map<number, number>();
    addTargets(targets, reordered, historyLength, reordered.item.length, CART_LABEL);
    const history = sliceEvents(reordered, 0, historyLength);
    yield { user, history, at: at + MINUTE_MS, isHistoryInModel: historyStart < start, targets };
  }
}

/** What is held out of one user's events. */
interface UserSplit {
  /** Offsets, within the user's events, of those that remain for training. */
  keptEvents: Iterable<number>;
  caseCount: number;
  generateCases(): Iterable<HeldOutCase>;
}

/** Holds out a random `share` of the distinct items, for a user whose events have no order. */
function splitRandomly(user: number, events: EventSequence, share: number, random: Random): UserSplit | undefined {
  const items = shuffle([...new Set(events.item)], random);
  const heldOutCount = Math.min(items.length - 1, Math.floor(items.length * share + random()));
  if (heldOutCount <= 0) return undefined;
  const heldOutItems = new Set(items.slice(0, heldOutCount));
  const keptEvents: number[] = [];
  const heldOutEvents: number[] = [];
  for (let event = 0; event < events.item.length; event++) {
    (heldOutItems.has(events.item[event]) ? heldOutEvents : keptEvents).push(event);
  }
  return {
    keptEvents,
    caseCount: 1,
    *generateCases() {
      const heldOut = gatherEvents(events, heldOutEvents);
      const targets = new Map<number, number>();
      addTargets(targets, heldOut, 0, heldOut.item.length, 1);
      const history = gatherEvents(events, keptEvents);
      yield { user, history, at: events.time[events.time.length - 1], isHistoryInModel: true, targets };
    },
  };
}

/** Holds out the newest `share` of the steps, and at most `maxSteps`. The first step always remains. */
function splitNewestSteps(
  user: number,
  events: EventSequence,
  share: number,
  maxSteps: number,
  random: Random,
): UserSplit | undefined {
  const offsets = getStepOffsets(events);
  const stepCount = offsets.length - 1;
  const caseCount = Math.min(stepCount - 1, maxSteps, Math.floor(stepCount * share + random()));
  if (caseCount <= 0) return undefined;
  return {
    keptEvents: createRange(0, offsets[stepCount - caseCount]),
    caseCount,
    generateCases: () => generateSequenceCases(user, events, [stepCount - caseCount, stepCount], true, random),
  };
}

/** Holds out all events of the user. */
function splitWholeUser(user: number, events: EventSequence, random: Random): UserSplit {
  const stepCount = getStepOffsets(events).length - 1;
  const caseCount = Math.min(stepCount, MAX_NEW_USER_STEPS);
  return {
    keptEvents: new Int32Array(),
    caseCount,
    generateCases: () => generateSequenceCases(user, events, [0, caseCount], false, random),
  };
}

/**
 * Returns fold `foldIndex` of `foldCount`, with about `maxCases` cases or fewer. With ordered events, each user is split
 * in one fold only, so more folds reach further into each history while every fold keeps the same share for training.
 */
export function createFold(sequences: TrainingSequences, foldIndex: number, foldCount: number, maxCases: number): Fold {
  const { userOffsets, isOrdered } = sequences;
  const userCount = userOffsets.length - 1;
  const users = shuffle(createRange(0, userCount), createRandom(0));
  const random = createRandom(1 + foldIndex);
  const maxSteps = Math.max(4, Math.ceil((2 * maxCases * foldCount) / userCount));
  const itemShare = Math.min(MAX_USER_SHARE, HELD_OUT_SHARE * Math.max(1, userCount / maxCases));
  const splits = new Map<number, UserSplit>();
  // Half of `maxCases` is reserved for new users, so that a large data set has both kinds of case.
  let [knownUserCases, newUserCases] = [0, 0];
  const newUserStride = Math.round(1 / NEW_USER_SHARE);
  const getEvents = (user: number): EventSequence => sliceEvents(sequences, userOffsets[user], userOffsets[user + 1]);
  for (
    let position = foldIndex;
    isOrdered && position < userCount && newUserCases < maxCases / 2;
    position += newUserStride
  ) {
    const split = splitWholeUser(users[position], getEvents(users[position]), random);
    splits.set(users[position], split);
    newUserCases += split.caseCount;
  }
  // Without an order, any user can be in any fold, so each fold starts at other users.
  const firstPosition = isOrdered ? 0 : Math.floor((foldIndex * userCount) / foldCount);
  for (let position = 0; position < userCount && knownUserCases + newUserCases < maxCases; position++) {
    const user = users[(firstPosition + position) % userCount];
    if (splits.has(user) || (isOrdered && position % foldCount !== foldIndex)) continue;
    const split = isOrdered
      ? splitNewestSteps(user, getEvents(user), HELD_OUT_SHARE * foldCount, maxSteps, random)
      : splitRandomly(user, getEvents(user), itemShare, random);
    if (!split) continue;
    splits.set(user, split);
    knownUserCases += split.caseCount;
  }

  const keptEvents = new Int32Array(sequences.item.length);
  const keptOffsets = new Int32Array(userOffsets.length);
  for (let user = 0, count = 0; user < userCount; user++) {
    const kept = splits.get(user)?.keptEvents;
    if (kept) for (const event of kept) keptEvents[count++] = userOffsets[user] + event;
    else for (let event = userOffsets[user]; event < userOffsets[user + 1]; event++) keptEvents[count++] = event;
    keptOffsets[user + 1] = count;
  }
  const kept = gatherEvents(sequences, keptEvents.subarray(0, keptOffsets[userCount]));
  return {
    training: { ...sequences, ...kept, userOffsets: keptOffsets },
    cases: shuffle([...splits.values()], random)
      .values()
      .flatMap((split) => split.generateCases()),
  };
}
