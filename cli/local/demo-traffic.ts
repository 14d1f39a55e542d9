import type { Client } from '../../shared/client/index.ts';
import type { ItemInput } from '../../shared/domain/catalog/item.ts';
import type { EventInput } from '../../shared/domain/events/event.ts';
import type { Impression } from '../../shared/domain/events/impression.ts';
import { DAY_MS, LIMITS } from '../../shared/domain/limits.ts';
import { assignVariant } from '../../shared/domain/placements/experiment.ts';
import type { Placement } from '../../shared/domain/placements/placement.ts';
import { encodeRecommendationId } from '../../shared/domain/recommendation-id.ts';
import { hashInteger } from '../../shared/math/hash.ts';
import { splitIntoChunks } from '../../shared/storage/table.ts';

const SHOPPER_COUNT = 400;
const TRAFFIC_DAYS = 14;
const LIST_LENGTH = 4;
/** By variant or placement. The gap between the variants is far above a real shop's, so that few shoppers reveal it. */
const CLICK_PROBABILITIES: Record<string, number> = { personal: 0.65, control: 0.1, product: 0.35, cart: 0.25 };
const PURCHASE_PROBABILITY = 0.55;

const PLACEMENTS: Placement[] = [
  {
    id: 'home',
    type: 'recommendations',
    parameters: { n: 8 },
    experiment: { id: 'synthetic-home-test', variants: [{ id: 'personal' }, { id: 'control', type: 'popular' }] },
  },
  { id: 'product', type: 'similar-items', parameters: { n: LIST_LENGTH, boost: ['1.25:brand=$item.brand'] } },
  { id: 'cart', type: 'bought-together', parameters: { n: LIST_LENGTH, fill: true, filter: ['price<60'] } },
];

/** Simulates one visit per shopper through `placements`, in order. A visit ends at the first list without a click. */
function simulateTraffic(
  placements: Placement[],
  items: ItemInput[],
  now: number,
): { impressions: Impression[]; events: EventInput[] } {
  let drawCount = 0;
  const nextRandom = (): number => hashInteger(--drawCount) / 2 ** 32;
  // Products are ordered by group, so adjacent ones are related.
  const products = items.filter(({ parent }) => !parent);
  const impressions: Impression[] = [];
  const events: EventInput[] = [];
  for (let shopper = 1; shopper <= SHOPPER_COUNT; shopper++) {
    const user = `shopper-${shopper}`;
    let time = Math.floor(now - (0.05 + nextRandom() * TRAFFIC_DAYS) * DAY_MS);
    let offset = Math.floor(nextRandom() * (products.length - placements.length * LIST_LENGTH));
    for (const placement of placements) {
      time += 60_000;
      const variant = assignVariant(placement, user)?.id;
      const recommendationId = encodeRecommendationId({
        placement: placement.id,
        experimentRun: placement.experiment?.run,
        variant,
        servedAt: time,
      });
      const list = products.slice(offset, offset + LIST_LENGTH);
      impressions.push({ user, recommendationId, items: list.map(({ id }) => String(id)), at: time });
      if (nextRandom() > CLICK_PROBABILITIES[variant ?? placement.id]) break;
      const index = Math.floor(nextRandom() ** 2 * LIST_LENGTH);
      const { id: item, attributes } = list[index];
      offset += index + 1;
      events.push({ user, item, type: 'view', recommendationId, at: time + 10_000 });
      if (nextRandom() < PURCHASE_PROBABILITY)
        events.push({
          user,
          item,
          type: 'purchase',
          order: `order-${user}-${placement.id}`,
          price: Number(attributes?.price),
          at: time + 600_000,
        });
    }
  }
  return { impressions, events };
}

/** Stores the demo shop's placements, and their synthetic traffic in the `TRAFFIC_DAYS` before `now`. */
export async function loadDemoTraffic(client: Client, items: ItemInput[], now: number): Promise<void> {
  const { placements } = await client.putPlacements({ placements: PLACEMENTS });
  const { impressions, events } = simulateTraffic(placements, items, now);
  for (const batch of splitIntoChunks(impressions, LIMITS.batch))
    await client.recordImpressions({ impressions: batch });
  for (const batch of splitIntoChunks(events, LIMITS.batch)) await client.import({ events: batch });
}
