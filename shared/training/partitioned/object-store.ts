import { type Activity, UNDATED_DAY } from '../../dataset/activity.ts';
import type { Shard } from '../../dataset/shards.ts';

/** Holds plain data between the steps of one rebuild. */
export interface ObjectStore {
  put(name: string, value: unknown): Promise<void>;
  get<Value>(name: string): Promise<Value>;
}

/** What is known of a stored shard without reading it. */
export interface ShardDescriptor {
  name: string;
  eventCount: number;
  /** The length of `Shard.visitorEvents`, which `eventCount` includes. */
  visitorEventCount: number;
  newestDay: number;
}

function getNewestDay(activity: Activity): number {
  return activity.values().next().value?.newestDay ?? UNDATED_DAY;
}

/** Stores `shard` under `name`. */
export async function storeShard(store: ObjectStore, name: string, shard: Shard): Promise<ShardDescriptor> {
  await store.put(name, shard);
  const visitorEventCount = shard.visitorEvents?.length ?? 0;
  return { name, eventCount: shard.events, visitorEventCount, newestDay: getNewestDay(shard.activity) };
}

/** Yields the objects of `names` in order. It reads one ahead, so it holds at most two. */
export async function* streamObjects<Value>(store: ObjectStore, names: readonly string[]): AsyncGenerator<Value> {
  let pending: Promise<Value> | undefined;
  for (const [index, name] of names.entries()) {
    const value = await (pending ?? store.get<Value>(name));
    pending = index + 1 < names.length ? store.get<Value>(names[index + 1]) : undefined;
    // The next iteration reports a rejection, unless the consumer has stopped.
    pending?.catch(() => undefined);
    yield value;
  }
}
