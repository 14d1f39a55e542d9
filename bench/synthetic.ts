import { closeSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { hashInteger } from '../shared/math/hash.ts';

type Emit = (user: number, item: number) => void;

/** How a pair is written: as it is, or with one to five stars. */
const FORMS = {
  pairs: (user: number, item: number) => `${user},${item}\n`,
  ratings: (user: number, item: number) => `${user},${item},${1 + (hashInteger(hashInteger(user) + item) % 5)}\n`,
};

interface Shape {
  users: number;
  items: number;
  pairs: number;
  /** The item of rank r is drawn in proportion to r^−skew. */
  skew: number;
}

/** The spread of the logarithm of users' activity. */
const ACTIVITY_SIGMA = 1;
const CHUNK_CHARACTERS = 1 << 20;

/** Uniform numbers between 0 and 1, both excluded. */
export function createSeededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    return (hashInteger(state) + 0.5) / 2 ** 32;
  };
}

/** Distinct pairs: log-normal activity for users, a power law for items, and ids that say nothing of popularity. */
function emitShop({ users, items, pairs, skew }: Shape, emit: Emit): void {
  const random = createSeededRandom(1);
  const normal = (): number => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
  const activity = Array.from({ length: users }, () => Math.exp(ACTIVITY_SIGMA * normal()));
  const itemOfRank = Array.from({ length: items }, (_, item) => item).sort((a, b) => hashInteger(a) - hashInteger(b));
  const span = (items + 1) ** (1 - skew) - 1;
  const lastUser = new Int32Array(items).fill(-1);
  let activityLeft = activity.reduce((sum, value) => sum + value, 0);
  let pairsLeft = pairs;
  for (let user = 0; user < users; user++) {
    let remainingCount = Math.min(items >> 1, Math.max(1, Math.round((pairsLeft * activity[user]) / activityLeft)));
    activityLeft -= activity[user];
    pairsLeft -= remainingCount;
    while (remainingCount > 0) {
      const item = itemOfRank[Math.floor((1 + random() * span) ** (1 / (1 - skew))) - 1];
      if (lastUser[item] === user) continue;
      lastUser[item] = user;
      emit(user, item);
      remainingCount--;
    }
  }
}

const WIDE_SHOP: Shape = { users: 100_000, items: 100_000, pairs: 1_000_000, skew: 0.8 };

const GENERATORS = {
  dense: (emit: Emit) => emitShop({ users: 6000, items: 3000, pairs: 800_000, skew: 0.8 }, emit),
  skewed: (emit: Emit) => emitShop({ users: 200_000, items: 100_000, pairs: 10_000_000, skew: 0.8 }, emit),
  sparse: (emit: Emit) => emitShop({ users: 43_000, items: 36_000, pairs: 600_000, skew: 0.8 }, emit),
  /** The base of `crawler` and `staple`. */
  wide: (emit: Emit) => emitShop(WIDE_SHOP, emit),
  /** One user has touched every item. */
  crawler: (emit: Emit) => {
    emitShop(WIDE_SHOP, emit);
    for (let item = 0; item < WIDE_SHOP.items; item++) emit(WIDE_SHOP.users, item);
  },
  /** Every user has one item. */
  staple: (emit: Emit) => {
    emitShop(WIDE_SHOP, emit);
    for (let user = 0; user < WIDE_SHOP.users; user++) emit(user, WIDE_SHOP.items);
  },
  /** A million items with two events each. */
  thin: (emit: Emit) => {
    const random = createSeededRandom(1);
    for (let event = 0; event < 2_000_000; event++) emit(Math.floor(random() * 200_000), event >> 1);
  },
};

/** The name of a generated data set. */
export type SyntheticSet = keyof typeof GENERATORS;

/** Writes a seeded set into `directory` as lines with no header, and returns the file's path. */
export function writeSynthetic(name: SyntheticSet, directory: string, form: keyof typeof FORMS = 'pairs'): string {
  const path = join(directory, `${name}-${form}.csv`);
  const file = openSync(path, 'w');
  let text = '';
  GENERATORS[name]((user, item) => {
    text += FORMS[form](user, item);
    if (text.length < CHUNK_CHARACTERS) return;
    writeSync(file, text);
    text = '';
  });
  writeSync(file, text);
  closeSync(file);
  return path;
}
