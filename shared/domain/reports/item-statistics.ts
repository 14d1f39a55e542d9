/** The lists that displayed a product, and the clicks on it. Clicks exceed impressions if some were not reported. */
export interface ItemCounts {
  impressions: number;
  clicks: number;
}

/** The counts of the last `ITEM_STATISTICS_DAYS`, by placement id and then by product id. */
export type ItemStatistics = Map<string, Map<string, ItemCounts>>;

/** The period that `ItemStatistics` cover. */
export const ITEM_STATISTICS_DAYS = 30;
