import * as z from 'zod/mini';
import { validate } from '../../domain/validate.ts';
import type { OrderChange, ProductChange, VariationChange, Version, WebhookChange } from '../../domain/webhooks.ts';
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

// A payload is rewritten as the rows of a WooCommerce CSV export, so that one preset decides the ids for both.
// Fields that start with `alsoliked_` are added by examples/woocommerce/alsoliked.php.

const lineSchema = z.object({
  name: optionalText,
  sku: optionalText,
  product_id: z.nullish(platformId),
  quantity: z.number(),
  total: optionalText,
  alsoliked_refunded_quantity: z.nullish(z.number()),
});
const orderSchema = z.object({
  id: platformId,
  number: optionalText,
  status: z.string(),
  customer_id: z.nullish(platformId),
  date_created_gmt: timestamp,
  date_modified_gmt: z.nullish(timestamp),
  meta_data: createListSchema(z.object({ key: z.unknown(), value: z.unknown() })),
  line_items: z.array(lineSchema),
});
/** WordPress stores the names of terms with `&` escaped. */
const termName = z.pipe(
  z.string(),
  z.transform((name) => name.replaceAll('&amp;', '&')),
);
const termNames = createListSchema(
  z.pipe(
    z.object({ name: termName }),
    z.transform(({ name }) => name),
  ),
);
const productSchema = z.object({
  id: platformId,
  parent_id: z.nullish(platformId),
  type: optionalText,
  sku: optionalText,
  name: optionalText,
  permalink: optionalText,
  status: z.string(),
  catalog_visibility: optionalText,
  stock_status: optionalText,
  price: optionalText,
  regular_price: optionalText,
  sale_price: optionalText,
  on_sale: z.nullish(z.boolean()),
  date_created_gmt: z.nullish(timestamp),
  date_modified_gmt: z.nullish(timestamp),
  categories: termNames,
  tags: termNames,
  brands: termNames,
  images: createListSchema(z.object({ src: optionalText })),
  attributes: createListSchema(
    z.object({ name: optionalText, option: z.nullish(termName), options: createListSchema(termName) }),
  ),
  alsoliked_category_paths: z.nullish(z.array(termName)),
  alsoliked_parent: optionalText,
});

function getOrderKey(id: string): string {
  return `woocommerce/order/${id}`;
}

function getProductKey(id: string): string {
  return `woocommerce/product/${id}`;
}

/** Deleting and restoring carry no time of their own. WooCommerce sends each once, so the time of receipt orders them. */
function getReceiptVersion(): Version {
  return [Math.floor(Date.now() / 1000) * 1000, Number.MAX_SAFE_INTEGER];
}

function parseOrder({ payload, rules }: Delivery): OrderChange {
  const order = validate(orderSchema, payload, 'body');
  const number = order.number || order.id;
  const buildRow = ({ sku, product_id, name, quantity, total }: z.output<typeof lineSchema>): JsonRecord => ({
    'Order Number': number,
    'Order Date': order.date_created_gmt,
    'Customer User ID': order.customer_id,
    SKU: sku,
    // The id of a deleted product is 0.
    'Product Id': Number(product_id) > 0 ? product_id : name,
    Quantity: quantity,
    'Item Total': total,
  });
  const rows = order.line_items.map((line) => ({ ...buildRow(line), 'Order Status': order.status }));
  const refundRows = order.line_items.map((line) =>
    buildRow({ ...line, quantity: line.alsoliked_refunded_quantity ?? 0 }),
  );
  const state = {
    ...readOrderRows(rows, rules),
    refunds: [{ id: 'total', lines: readRefundLines(refundRows, rules) }],
    visitor: findVisitor(order.meta_data.map(({ key, value }) => ({ name: key, value }))),
  };
  return {
    ...state,
    kind: 'order',
    key: getOrderKey(order.id),
    version: [order.date_modified_gmt ?? order.date_created_gmt, ...rankOrderState(state)],
    order: number,
    at: order.date_created_gmt,
  };
}

function buildProductRow(product: z.output<typeof productSchema>): JsonRecord {
  const optionCells = product.attributes.flatMap(({ name, option, options }, index) => [
    [`Attribute ${index + 1} name`, name],
    [`Attribute ${index + 1} value(s)`, [option ?? options].flat().map(escapeCommas).join(', ')],
  ]);
  return {
    ID: product.id,
    SKU: product.sku,
    Name: product.name,
    Published: product.status === 'publish',
    // A variation reports its product's visibility, and is not delivered again when that changes.
    'Visibility in catalog': product.type === 'variation' ? '' : product.catalog_visibility,
    'In stock?': product.stock_status,
    'Regular price': product.regular_price || product.price,
    'Sale price': product.on_sale === false ? '' : product.sale_price,
    Categories: product.alsoliked_category_paths ?? product.categories,
    Tags: product.tags,
    Brands: product.brands,
    Images: product.images.map(({ src }) => src),
    Permalink: product.permalink,
    'Created at': product.date_created_gmt && new Date(product.date_created_gmt).toISOString(),
    ...Object.fromEntries(optionCells),
  };
}

function escapeCommas(text: string): string {
  return text.replaceAll(',', '\\,');
}

function parseProduct({ payload }: Delivery): ProductChange | VariationChange {
  const product = validate(productSchema, payload, 'body');
  const entry = clearBlankFields(readItemRecords([buildProductRow(product)])[0], ['Sale price', 'Tags', 'Brands']);
  const resource = { key: getProductKey(product.id), version: [product.date_modified_gmt ?? 0] };
  if (product.type === 'variation' && product.parent_id) {
    const { parent_id: provisionalId, alsoliked_parent: id } = product;
    const parent = { key: getProductKey(provisionalId), provisionalId, id: id || undefined };
    return { ...resource, kind: 'variation', variation: entry, platformId: product.id, parent };
  }
  const hasVariants = product.type === 'variable';
  return {
    ...resource,
    kind: 'product',
    product: entry,
    variants: [],
    hasAllVariants: false,
    hasVariants,
    provisionalId: product.id,
  };
}

function parseChanges(topic: string, delivery: Delivery): WebhookChange[] {
  const { payload } = delivery;
  switch (topic) {
    case 'order.created':
    case 'order.updated':
      return [parseOrder(delivery)];
    case 'order.restored':
      return [{ ...parseOrder(delivery), version: getReceiptVersion() }];
    case 'order.deleted': {
      const { id } = validate(deletionSchema, payload, 'body');
      const resource = { key: getOrderKey(id), version: getReceiptVersion() };
      return [{ ...resource, kind: 'order', defaultOrder: id, status: 'cancelled', purchases: [], refunds: [] }];
    }
    case 'product.created':
    case 'product.updated':
      return [parseProduct(delivery)];
    case 'product.restored':
      return [{ ...parseProduct(delivery), version: getReceiptVersion() }];
    case 'product.deleted': {
      const { id, alsoliked_id } = validate(z.extend(deletionSchema, { alsoliked_id: optionalText }), payload, 'body');
      const resource = { key: getProductKey(id), version: getReceiptVersion() };
      return [{ ...resource, kind: 'product-deletion', defaultId: alsoliked_id || id }];
    }
    case 'customer.deleted': {
      const { id } = validate(deletionSchema, payload, 'body');
      return [{ kind: 'erasure', key: `woocommerce/customer/${id}`, users: [id] }];
    }
    default:
      return [];
  }
}

/** Converts a WooCommerce webhook to changes. Throws an InputError if the payload is not of its topic's shape. */
export function parseWooCommerceDelivery(delivery: Delivery): ParsedDelivery {
  return { changes: parseChanges(delivery.getHeader('x-wc-webhook-topic') ?? '', delivery) };
}
