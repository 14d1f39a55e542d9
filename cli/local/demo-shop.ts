import type { ItemInput } from '../../shared/domain/catalog/item.ts';
import type { Connection } from '../../shared/domain/connections.ts';
import type { EventInput } from '../../shared/domain/events/event.ts';
import { DAY_MS } from '../../shared/domain/limits.ts';
import { hashInteger } from '../../shared/math/hash.ts';
import { BRANDS, DEPARTMENTS, SOLD_OUT_VARIANTS, VARIANTS } from './demo-products.ts';

/** Large enough for a rebuild to measure accuracy. */
const CUSTOMER_COUNT = 600;
const HISTORY_DAYS = 60;
const PLACEMENTS = ['home', 'product-page', 'cart', undefined, undefined];
/** One in this many purchases is refunded. */
const REFUND_INTERVAL = 80;

interface DemoShop {
  /** Products first, then variants. */
  items: ItemInput[];
  events: EventInput[];
  connections: Connection[];
}

interface Product {
  item: ItemInput;
  price: number;
  variants: ItemInput[];
}

function toSlug(text: string): string {
  return text.toLowerCase().replace(/\W+/g, '-').replace(/-$/, '');
}

/** `definition` is a title followed by a price. */
function createProduct(definition: string, department: string, icon: string, brand: string): Product {
  const title = definition.slice(0, definition.lastIndexOf(' '));
  const price = Number(definition.slice(title.length));
  const id = toSlug(title);
  const item = { id, title, categories: [department], attributes: { brand, price }, data: { icon, price } };
  const { attribute, values = [] } = VARIANTS[id] ?? {};
  const variants = values.map((value) => {
    const variantId = toSlug(`${id} ${value}`);
    return {
      ...item,
      id: variantId,
      parent: id,
      title: `${title}, ${value}`,
      attributes: { ...item.attributes, [attribute]: value },
      ...(SOLD_OUT_VARIANTS.includes(variantId) && { hidden: true, hiddenBy: 'feed' as const }),
    };
  });
  return { item, price, variants };
}

/** Generates a deterministic synthetic shop. Each customer has two interests, views product groups and buys from them. */
export function generateDemoShop(now: number): DemoShop {
  let drawCount = 0;
  const nextRandom = (): number => hashInteger(++drawCount) / 2 ** 32;
  // Skewed toward low indices, which produces best-sellers.
  const sampleEntry = <Entry>(entries: Entry[]): Entry => entries[Math.floor(nextRandom() ** 1.4 * entries.length)];
  const departments = Object.entries(DEPARTMENTS).map(([name, { icon, groups }]) =>
    groups.map((group) =>
      group.split(', ').map((definition) => createProduct(definition, name, icon, sampleEntry(BRANDS))),
    ),
  );

  const events: EventInput[] = [];
  const connections: Connection[] = [];
  const lastUserByInterest = new Map<unknown, string>();
  let purchaseCount = 0;
  for (let customer = 1; customer <= CUSTOMER_COUNT; customer++) {
    const user = `customer-${customer}`;
    const interests = [sampleEntry(departments), sampleEntry(departments)];
    const friend = lastUserByInterest.get(interests[0]);
    if (friend) connections.push({ user, friend });
    lastUserByInterest.set(interests[0], user);
    for (let visit = Math.floor(nextRandom() * 4); visit >= 0; visit--) {
      const order = `order-${customer}-${visit}`;
      let time = Math.floor(now - (1 + nextRandom() * HISTORY_DAYS) * DAY_MS);
      const viewedProducts = sampleEntry(sampleEntry(nextRandom() < 0.9 ? interests : departments)).filter(
        (_, index) => nextRandom() < 0.8 - index / 10,
      );
      for (const { item: product, price, variants } of viewedProducts) {
        time += 60_000;
        const seconds = Math.round(nextRandom() * 90);
        const via = sampleEntry(PLACEMENTS);
        events.push({ user, item: product.id, type: 'view', seconds, at: time, via });
        if (nextRandom() > 0.55) continue;
        const item = variants.length > 0 ? variants[customer % variants.length].id : product.id;
        const orderLine = { user, item, order, quantity: 1, price };
        events.push({ ...orderLine, type: 'purchase', at: time + 600_000, via });
        if (nextRandom() < 0.3)
          events.push({ user, item, rating: sampleEntry([5, 4, 4, 3, 2]), at: time + DAY_MS / 2 });
        if (++purchaseCount % REFUND_INTERVAL === 0) {
          events.push({ ...orderLine, type: 'refund', at: time + 0.75 * DAY_MS });
        }
      }
    }
  }
  const products = departments.flat(2);
  const items = [...products.map(({ item }) => item), ...products.flatMap(({ variants }) => variants)];
  return { items, events, connections };
}
