import { deployLocally } from '../test/support/aws/deployment.ts';
import { loadShop, openBenchStores, rebuildModel } from './deployed.ts';
import type { BenchOptions, Measurement } from './measurement.ts';
import { generateUuid, Shop } from './shop.ts';

const ITEMS_PER_USER = 3;

/** Measures one serving process's memory over requests for distinct users whose items together exceed its cache. */
export async function benchCache({ quick }: BenchOptions): Promise<Measurement[]> {
  const users = quick ? 10_000 : 100_000;
  const aws = await deployLocally({ minSupport: 1 }, { onDisk: true });
  const shop = new Shop(users / 2, 6 * users);
  await loadShop(aws, shop);
  await rebuildModel(aws);
  const getUserId = (user: number): string => generateUuid('reader', user);
  await openBenchStores(aws).ratings.putEvents(
    Array.from({ length: ITEMS_PER_USER * users }, (_, index) => ({
      user: getUserId(Math.floor(index / ITEMS_PER_USER)),
      item: shop.items[index % shop.items.length].id,
      type: 'like',
    })),
  );

  const peaks: number[] = [];
  aws.functions.recommend.onInvoked = (_, { peakMb }) => peaks.push(peakMb);
  for (let user = 0; user < users; user++) await aws.client.recommendations({ user: getUserId(user) });
  await aws.close();
  const workload = `Peak memory after ${users.toLocaleString('en')} distinct users`;
  return [
    { workload, ours: peaks[users - 1], baseline: 'after half', theirs: peaks[users / 2], unit: 'MB', goal: 'level' },
  ];
}
