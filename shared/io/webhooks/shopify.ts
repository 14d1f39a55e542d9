import * as z from 'zod/mini';
import { hashEmail } from '../../domain/email.ts';
import { toEpochMs } from '../../domain/events/time.ts';
import { validate } from '../../domain/validate.ts';
import type { OrderChange, ProductChange, Refund, WebhookChange } from '../../domain/webhooks.ts';
import type { JsonRecord } from '../formats/json.ts';
import { readItemRecords } from '../readers/memory-records.ts';
import {
  clearBlankFields,
  createListSchema,
  type Delivery,
  deletionSchema,
  findVisitor,
  optionalText,
  type ParsedDelivery,
  platformId,
  rankOrderState,
  readOrderRows,
  readRefundLines,
  timestamp,
} from './delivery.ts';

// A payload is rewritten as the rows of Shopify's CSV export, so that one preset decides the ids for both.

/** Shopify never restores a deleted resource. */
const FINAL_VERSION = [Number.MAX_SAFE_INTEGER];
const OPTION_KEYS = ['option1', 'option2', 'option3'] as const;

const lineSchema = z.object({ sku: optionalText, name: optionalText, quantity: z.number(), price: optionalText });
const refundSchema = z.object({
  id: platformId,
  refund_line_items: createListSchema(
    z.object({ quantity: z.number(), line_item: z.partial(lineSchema, { quantity: true }) }),
  ),
});
const orderSchema = z.object({
  id: platformId,
  name: z.string(),
  email: optionalText,
  customer: z.nullish(z.object({ id: platformId, email: optionalText })),
  created_at: timestamp,
  updated_at: z.nullish(timestamp),
  cancelled_at: optionalText,
  financial_status: optionalText,
  test: z.nullish(z.boolean()),
  note_attributes: createListSchema(z.object({ name: z.unknown(), value: z.unknown() })),
  line_items: z.array(lineSchema),
  refunds: createListSchema(refundSchema),
});
const productSchema = z.object({
  id: platformId,
  handle: z.string(),
  title: z.string().check(z.regex(/\S/, 'must not be blank')),
  vendor: optionalText,
  product_type: optionalText,
  category: z.nullish(z.object({ full_name: optionalText })),
  tags: optionalText,
  status: optionalText,
  published_at: z.nullish(z.string()),
  created_at: z.nullish(timestamp),
  updated_at: timestamp,
  image: z.nullish(z.object({ src: optionalText })),
  options: createListSchema(z.object({ name: optionalText })),
  variants: createListSchema(
    z.object({
      sku: optionalText,
      price: optionalText,
      option1: optionalText,
      option2: optionalText,
      option3: optionalText,
      updated_at: z.nullish(timestamp),
      inventory_quantity: z.nullish(z.number()),
      inventory_policy: optionalText,
      /** Null if the inventory is not tracked. Recent API versions omit it. */
      inventory_management: z.nullish(z.string()),
    }),
  ),
  /** Lists every variant, while `variants` may be truncated. */
  variant_gids: createListSchema(z.unknown()),
});
const customerSchema = z.object({ id: platformId, email: optionalText, updated_at: z.nullish(timestamp) });

function getOrderKey(id: string): string {
  return `shopify/order/${id}`;
}

function getProductKey(id: string): string {
  return `shopify/product/${id}`;
}

function getCustomerAlias(id: string): string {
  return `shopify:${id}`;
}

function buildOrderRow(orderName: string, { sku, name, quantity, price }: z.output<typeof lineSchema>): JsonRecord {
  return {
    Name: orderName,
    'Lineitem sku': sku,
    'Lineitem name': name,
    'Lineitem quantity': quantity,
    'Lineitem price': price,
  };
}

function readRefund({ id, refund_line_items }: z.output<typeof refundSchema>, { rules }: Delivery): Refund {
  const rows = refund_line_items.map(({ line_item, quantity }) => buildOrderRow(id, { ...line_item, quantity }));
  return { id, lines: readRefundLines(rows, rules) };
}

function parseOrder(delivery: Delivery): OrderChange {
  const order = validate(orderSchema, delivery.payload, 'body');
  const name = order.name.trim();
  const rows = order.line_items.map((line) => ({
    ...buildOrderRow(name, line),
    Email: order.email || order.customer?.email,
    'Created at': order.created_at,
    'Financial Status': order.test ? 'voided' : order.financial_status,
    'Cancelled at': order.cancelled_at,
  }));
  const state = {
    ...readOrderRows(rows, delivery.rules),
    refunds: order.refunds.map((refund) => readRefund(refund, delivery)),
    visitor: findVisitor(order.note_attributes),
  };
  return {
    ...state,
    kind: 'order',
    key: getOrderKey(order.id),
    version: [order.updated_at ?? order.created_at, ...rankOrderState(state)],
    order: name,
    at: order.created_at,
    customerAlias: order.customer ? getCustomerAlias(order.customer.id) : undefined,
  };
}

/** `defaultTracker` stands in for an omitted `inventory_management`. */
function buildProductRows(product: z.output<typeof productSchema>, defaultTracker: string): JsonRecord[] {
  const productRow = {
    Handle: product.handle,
    Title: product.title,
    Vendor: product.vendor,
    'Product Category': product.category?.full_name,
    Type: product.product_type,
    Tags: product.tags,
    Published: product.published_at !== null,
    Status: product.status,
    'Image Src': product.image?.src,
    'Created at': product.created_at && new Date(product.created_at).toISOString(),
    ...Object.fromEntries(product.options.map(({ name }, index) => [`Option${index + 1} Name`, name])),
  };
  const [firstVariantRow, ...variantRows] = product.variants.map((variant) => ({
    Handle: product.handle,
    'Variant SKU': variant.sku,
    'Variant Price': variant.price,
    'Variant Inventory Qty': variant.inventory_quantity,
    'Variant Inventory Policy': variant.inventory_policy,
    'Variant Inventory Tracker':
      variant.inventory_management === undefined ? defaultTracker : variant.inventory_management,
    ...Object.fromEntries(OPTION_KEYS.map((key, index) => [`Option${index + 1} Value`, variant[key]])),
  }));
  return [{ ...productRow, ...firstVariantRow }, ...variantRows];
}

function parseProduct({ payload, getHeader }: Delivery): ProductChange {
  const product = validate(productSchema, payload, 'body');
  const entries = readItemRecords(buildProductRows(product, 'shopify'));
  const untrackedEntries = readItemRecords(buildProductRows(product, ''));
  // A change of stock may leave the product's own timestamp as it is.
  const updatedAt = product.variants.reduce(
    (time, { updated_at }) => Math.max(time, updated_at ?? 0),
    product.updated_at,
  );
  return {
    kind: 'product',
    key: getProductKey(product.id),
    version: [updatedAt, toEpochMs(getHeader('x-shopify-triggered-at') ?? '') || 0],
    product: clearBlankFields(entries[0], ['vendor', 'tags']),
    variants: entries.slice(1),
    hasAllVariants: product.variants.length >= Math.max(1, product.variant_gids.length),
    hasVariants: entries.length > 1,
    zeroStockIds: entries.filter(({ hidden }, index) => hidden && !untrackedEntries[index].hidden).map(({ id }) => id),
    hasStock: product.variants.some(({ inventory_quantity }) => (inventory_quantity ?? 0) > 0),
  };
}

function parseChanges(topic: string, delivery: Delivery): WebhookChange[] {
  const { payload } = delivery;
  switch (topic) {
    case 'orders/create':
    case 'orders/updated':
    case 'orders/paid':
    case 'orders/fulfilled':
    case 'orders/cancelled':
      return [parseOrder(delivery)];
    case 'orders/delete': {
      const key = getOrderKey(validate(deletionSchema, payload, 'body').id);
      return [{ kind: 'order', key, version: FINAL_VERSION, status: 'cancelled', purchases: [], refunds: [] }];
    }
    case 'refunds/create': {
      const refund = validate(z.extend(refundSchema, { order_id: platformId }), payload, 'body');
      return [{ kind: 'refund', key: getOrderKey(refund.order_id), refund: readRefund(refund, delivery) }];
    }
    case 'products/create':
    case 'products/update':
      // A test notification holds a sample product.
      return delivery.getHeader('x-shopify-test') === 'true' ? [] : [parseProduct(delivery)];
    case 'products/delete': {
      const key = getProductKey(validate(deletionSchema, payload, 'body').id);
      return [{ kind: 'product-deletion', key, version: FINAL_VERSION }];
    }
    case 'customers/create':
    case 'customers/update': {
      const { id, email, updated_at } = validate(customerSchema, payload, 'body');
      const merge = { from: getCustomerAlias(id), into: hashEmail(email), at: updated_at ?? undefined };
      return email ? [{ kind: 'activity', events: [], merges: [merge] }] : [];
    }
    case 'customers/delete':
    case 'customers/redact': {
      const { id, email } =
        topic === 'customers/delete'
          ? validate(customerSchema, payload, 'body')
          : validate(z.object({ customer: customerSchema }), payload, 'body').customer;
      return [{ kind: 'erasure', key: `shopify/${topic}/${id}`, users: [getCustomerAlias(id), email].filter(Boolean) }];
    }
    default:
      return [];
  }
}

/** Converts a Shopify webhook to changes. Throws an InputError if the payload is not of its topic's shape. */
export function parseShopifyDelivery(delivery: Delivery): ParsedDelivery {
  return { changes: parseChanges(delivery.getHeader('x-shopify-topic') ?? '', delivery) };
}
