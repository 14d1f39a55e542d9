import { hashId } from './rating-rows.ts';

/** The names of a model's rows. A row's key is its slot's digit and then its name. */
export const ROW_NAMES = {
  item: (id: string): string => `i${id}`,
  user: (id: string): string => `u${hashId(id)}`,
  popular: (page: number): string => `p${page}`,
  recentPopular: 'w',
  activity: (type: string): string => `a${type}`,
  trending: 't',
  trendCounts: 'c',
  describedProducts: 'd',
  summary: 's',
  ranker: 'n',
  itemStatistics: 'f',
};

/** Data too large for one row continues in chunks 1, 2 and so on. */
export function getModelKey(slot: number, name: string, chunk = 0): { pk: string } {
  return { pk: chunk === 0 ? `${slot}${name}` : `${slot}+${chunk}${name}` };
}
