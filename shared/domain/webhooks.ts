import type { ItemPatch } from './catalog/item.ts';
import type { Merge } from './connections.ts';
import type { Event } from './events/event.ts';
import type { Impression } from './events/impression.ts';

/** The platforms that can deliver webhooks. Each name is the last segment of its route. */
export const WEBHOOK_NAMES = ['shopify', 'woocommerce', 'segment'] as const;
/** One of `WEBHOOK_NAMES`. */
export type WebhookName = (typeof WEBHOOK_NAMES)[number];

/** Returns the path at which a platform delivers. */
export function getWebhookPath(name: WebhookName): string {
  return `/v1/webhooks/${name}`;
}

/** Orders the deliveries about one resource, lexicographically. Later elements break ties between equal timestamps. */
export type Version = number[];

/** Whether `version` precedes `storedVersion`. An equal version does not, so a repeated delivery is applied again. */
export function isOutdated(version: Version, storedVersion: Version = []): boolean {
  const differences = storedVersion.map((element, index) => (version[index] ?? 0) - element);
  return (differences.find((difference) => difference !== 0) ?? 0) < 0;
}

/** The returned quantities of one refund. */
export interface Refund {
  id: string;
  /** Absent if the platform's export dates refunds by their order, which the stored refund must then match. */
  at?: number;
  /** Quantities are positive. */
  lines: { item: string; quantity: number }[];
}

interface ResourceChange {
  /** Identifies the resource on its platform, such as `shopify/order/6001`. */
  key: string;
}

/** The whole state of an order, which replaces its stored lines. */
export interface OrderChange extends ResourceChange {
  kind: 'order';
  version: Version;
  /** The order id of its events. A deletion has none. */
  order?: string;
  /** The order id to assume for a deletion, if no earlier delivery gave one. */
  defaultOrder?: string;
  at?: number;
  user?: string;
  /** A user id made of the platform's customer id, where `user` is not. An erasure may give nothing else. */
  customerAlias?: string;
  /** The user id of the browser that placed the order. */
  visitor?: string;
  purchases: Event[];
  refunds: Refund[];
  status?: 'cancelled' | 'refunded';
  /** The platform sends each refund separately, with its own time. */
  hasDatedRefunds?: boolean;
}

/** A refund that is delivered apart from its order. `key` is the order's. */
export interface RefundChange extends ResourceChange {
  kind: 'refund';
  order?: string;
  refund: Refund;
}

/** The whole state of a product. */
export interface ProductChange extends ResourceChange {
  kind: 'product';
  version: Version;
  product: ItemPatch;
  variants: ItemPatch[];
  /** `variants` is complete, so stored variants that it omits no longer exist. */
  hasAllVariants: boolean;
  hasVariants: boolean;
  /** The parent that variations which were delivered before this product have been given. */
  provisionalId?: string;
  /** Ids that are sold out if their inventory is tracked, which the delivery does not say. */
  zeroStockIds?: string[];
  /** A variant has a positive quantity, which shows that the inventory is tracked. */
  hasStock?: boolean;
}

/** The whole state of a variant that is delivered apart from its product. */
export interface VariationChange extends ResourceChange {
  kind: 'variation';
  version: Version;
  /** Its id may be the product's SKU, which a variation without one inherits. */
  variation: ItemPatch;
  /** The item id if the SKU is inherited. */
  platformId: string;
  parent: { key: string; provisionalId: string; id?: string };
}

/** The deletion of a product or a variation. */
export interface ProductDeletion extends ResourceChange {
  kind: 'product-deletion';
  version: Version;
  /** The item id to assume if no earlier delivery gave one. */
  defaultId?: string;
}

/** The erasure of one person, who may have several ids. */
export interface ErasureChange extends ResourceChange {
  kind: 'erasure';
  users: string[];
}

/** Records that are idempotent and independent of their order of arrival. */
export interface ActivityChange {
  kind: 'activity';
  events: Event[];
  merges: Merge[];
  impressions?: Impression[];
}

/** What a delivery says, in terms that are the same for every platform. */
export type WebhookChange =
  OrderChange | RefundChange | ProductChange | VariationChange | ProductDeletion | ErasureChange | ActivityChange;
