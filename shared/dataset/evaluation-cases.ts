import { LIMITS } from '../domain/limits.ts';
import { findSortedIndex } from '../math/id-index.ts';
import { DISLIKED, getHistory, type InteractionMatrix, LIKED } from './interactions.ts';
import { getEventSequence } from './sequences.ts';
import { getPairIndices } from './split-helpers.ts';

/** A test user and their relevant items, as indices into the training data, or -1 where absent from it. */
export interface EvaluationCase {
  user: number;
  relevantItems: number[];
}

/** An `EvaluationCase` with its user's id. */
export interface TestCase extends EvaluationCase {
  id: string;
  /** The time that the list is for. */
  at?: number;
  /** Returns the items of an anonymous session so far, oldest first, which stand in for the user. */
  getSession?: () => string[];
}

/** Returns all items that `user` interacted with, or none for -1. */
export function getSeenItems({ itemIndices, rowOffsets }: InteractionMatrix, user: number): Int32Array {
  return user < 0 ? new Int32Array() : itemIndices.subarray(rowOffsets[user], rowOffsets[user + 1]);
}

/** Builds a case for each user with a relevant item: one that is liked in `test` and, unless `countsRepeats`, unseen in `train`. */
export function buildTestCases(train: InteractionMatrix, test: InteractionMatrix, countsRepeats = false): TestCase[] {
  const trainIndex = test.items.map((id) => findSortedIndex(train.items, id));
  return test.users
    .map((id, testUser) => {
      const user = findSortedIndex(train.users, id);
      const seen = new Set(countsRepeats ? [] : getSeenItems(train, user));
      const liked = getPairIndices(test, testUser).filter((pair) => test.flags[pair] & LIKED);
      return {
        id,
        user,
        relevantItems: liked.map((pair) => trainIndex[test.itemIndices[pair]]).filter((item) => !seen.has(item)),
      };
    })
    .filter(({ relevantItems }) => relevantItems.length > 0);
}

/** Builds the cases of `buildTestCases`, each for the time of its user's first held-out event. */
export function buildNextStepCases(
  train: InteractionMatrix,
  test: InteractionMatrix,
  countsRepeats: boolean,
): TestCase[] {
  return buildTestCases(train, test, countsRepeats).map((testCase) => {
    const [at] = getEventSequence(getHistory(test, findSortedIndex(test.users, testCase.id))).time;
    return at >= 0 ? { ...testCase, at } : testCase;
  });
}

/** Builds a case for every prefix of every session in `test`, whose relevant item is the next one. */
export function buildSessionCases(train: InteractionMatrix, test: InteractionMatrix): TestCase[] {
  return test.users.flatMap((id, session) => {
    const history = getHistory(test, session);
    const { item, time, flags } = getEventSequence(history);
    const events = [...item.keys()].filter((event) => !(flags[event] & DISLIKED));
    const ids = events.map((event) => history.items[item[event]]);
    return events.slice(1).map((event, index) => ({
      id,
      user: -1,
      at: time[event] >= 0 ? time[event] : undefined,
      getSession: () => ids.slice(Math.max(0, index + 1 - LIMITS.repeatedParameter), index + 1),
      relevantItems: [findSortedIndex(train.items, ids[index + 1])],
    }));
  });
}
