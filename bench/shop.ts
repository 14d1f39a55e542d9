import { hash } from 'node:crypto';
import type { Item } from '../shared/domain/catalog/item.ts';
import type { Event } from '../shared/domain/events/event.ts';
import type { Impression } from '../shared/domain/events/impression.ts';
import { DAY_MS } from '../shared/domain/limits.ts';
import { encodeRecommendationId } from '../shared/domain/recommendation-id.ts';
import { createSeededRandom } from './synthetic.ts';

const ITEMS_PER_CATEGORY = 100;
const EVENTS_PER_USER = 24;
const LIST_LENGTH = 10;
const WORDS = 800;
const BRANDS = 60;

/** An id as long, and as hard to compress, as a random UUID. */
export function generateUuid(kind: string, number: number): string {
  return hash('md5', `${kind}${number}`).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

/** A generated shop with a year of history: users with two interests, best-sellers, orders and product cards. */
export class Shop {
  readonly items: Item[];
  readonly users: number;
  private readonly random = createSeededRandom(7);
  private readonly categories: number;
  private readonly eventCount: number;

  constructor(items: number, eventCount: number) {
    this.eventCount = eventCount;
    this.categories = Math.ceil(items / ITEMS_PER_CATEGORY);
    this.users = Math.ceil(eventCount / EVENTS_PER_USER);
    this.items = Array.from({ length: items }, (_, index) => this.createItem(index));
  }

  /** Most of a shop's traffic is from a few of its users and goes to a few of its items. */
  skewed(count: number): number {
    return Math.floor(this.random() ** 2 * count);
  }

  /** One visit: views, of which some end in the cart and some in an order. */
  visit(user: number, at: number, views: number): Event[] {
    const interest = (user * (this.random() < 0.6 ? 1 : 7)) % this.categories;
    const shared = { user: generateUuid('user', user), at };
    const order = generateUuid('order', this.random());
    return Array.from({ length: views }).flatMap((): Event[] => {
      const category = this.random() < 0.8 ? interest : this.skewed(this.categories);
      const item = this.items[(category + this.categories * this.skewed(ITEMS_PER_CATEGORY)) % this.items.length].id;
      shared.at += 20_000;
      const funnelDraw = this.random();
      const events: Event[] = [
        { ...shared, item, type: 'view' },
        { ...shared, item, type: 'cart' },
        { ...shared, item, type: 'purchase', order, quantity: 1 },
      ];
      return events.slice(0, funnelDraw < 0.12 ? 3 : funnelDraw < 0.2 ? 2 : 1);
    });
  }

  /** The impressions of the placement `home` that the users of `events` had, at a mean of `listsPerEvent`. */
  displayLists(events: Event[], listsPerEvent: number): Impression[] {
    return events.flatMap(({ user = '', at = Date.now() }, index) =>
      Array.from({ length: Math.floor((index + 1) * listsPerEvent) - Math.floor(index * listsPerEvent) }, () => ({
        user,
        at,
        recommendationId: encodeRecommendationId({ placement: 'home', servedAt: at }),
        items: Array.from({ length: LIST_LENGTH }, () => this.items[this.skewed(this.items.length)].id),
      })),
    );
  }

  /** The year's events, oldest first, in batches. */
  *history(size = 1000): Generator<Event[]> {
    const start = Date.now() - 366 * DAY_MS;
    const pending: Event[] = [];
    for (let generatedCount = 0; generatedCount < this.eventCount; generatedCount += size) {
      const at = Math.floor(start + (365 * DAY_MS * generatedCount) / this.eventCount);
      while (pending.length < size) pending.push(...this.visit(this.skewed(this.users), at, 1 + this.skewed(16)));
      yield pending.splice(0, Math.min(size, this.eventCount - generatedCount));
    }
  }

  /** A year of one user's events, distributed as in `history`. All users together have about `eventCount`. */
  generateUserEvents(user: number): Event[] {
    const share = Math.sqrt((user + 1) / this.users) - Math.sqrt(user / this.users);
    const eventCount = Math.floor(share * this.eventCount + this.random());
    const events: Event[] = [];
    while (events.length < eventCount) {
      const at = Math.floor(Date.now() - (1 + 365 * this.random()) * DAY_MS);
      events.push(...this.visit(user, at, 1 + this.skewed(16)));
    }
    return events.slice(0, eventCount);
  }

  private createItem(index: number): Item {
    const id = generateUuid('item', index);
    const price = 5 + this.skewed(200);
    const title = Array.from({ length: 4 }, () => generateUuid('word', this.skewed(WORDS)).slice(0, 6)).join(' ');
    return {
      id,
      title,
      categories: [`category-${index % this.categories}`],
      attributes: { brand: `brand-${this.skewed(BRANDS)}`, price },
      data: { price, image: `https://example.com/images/${id}.jpg` },
    };
  }
}
