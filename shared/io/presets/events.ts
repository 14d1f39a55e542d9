import { ORDER_NAMES, USER_NAMES } from '../mapping/column-names.ts';
import type { Preset } from '../mapping/columns.ts';
import type { EventField } from '../mapping/event-fields.ts';

/** How one cell holds all of an order's lines. Each pattern captures a value; the first that is not blank applies. */
export interface PackedLines extends Record<'item' | 'quantity' | 'price' | 'lineTotal', RegExp[]> {
  separator: RegExp;
}

/** The layout of one platform's export of events. */
export interface EventPreset extends Preset<EventField> {
  packedLines?: PackedLines;
  /** An analytics log, in which rows without an item, a type or a user are expected. */
  isEventLog?: boolean;
  /** The platform's own statuses for an order refunded in full. */
  refundedStatus?: RegExp;
}

/** The first preset whose signature matches applies. */
export const EVENT_PRESETS: EventPreset[] = [
  {
    name: 'Shopify orders',
    signature: [/^lineitem(sku|name|quantity)$/],
    escapesIds: true,
    names: {
      user: 'email customerid',
      item: 'lineitemsku lineitemname',
      itemFallback: 'lineitemname',
      type: '',
      quantity: 'lineitemquantity',
      price: 'lineitemprice',
      order: `name ${ORDER_NAMES}`,
      at: 'createdat paidat',
      status: 'financialstatus',
    },
  },
  {
    name: 'Magento order items',
    signature: [/^qtyordered$/],
    refundedStatus: /^closed$/i,
    // item_id numbers the lines. A configurable product has a second line, which names the first as its parent.
    names: {
      item: 'sku productid',
      type: '',
      quantity: 'qtyordered',
      order: `incrementid ${ORDER_NAMES}`,
      parentLine: 'parentitemid',
    },
  },
  {
    name: 'BigCommerce orders',
    signature: [/^productdetails$/, /^orderid$/],
    names: { lines: 'productdetails', type: '' },
    packedLines: {
      separator: /\|(?=Product ID:)/,
      item: [
        /, Product SKU: (.*?)(?:, Product |$)/,
        /^Product ID: ([1-9]\d*)/,
        /, Product Name: (.*?)(?:, Product |$)/,
      ],
      quantity: [/, Product Qty: ([\d.]+)/],
      price: [/, Product Unit Price: (.*?)(?:, |$)/],
      lineTotal: [],
    },
  },
  {
    name: 'WooCommerce orders',
    signature: [/^(customeruser(id)?|emailbilling|itemproductid|orderitemid|lineitem[s1])$/],
    // item_id and "Item #" number the lines.
    names: {
      user: `customeruserid customeruser ${USER_NAMES} emailbilling`,
      item: 'sku itemsku productsku itemproductid productid itemname productname',
      itemFallback: 'itemproductid productid itemname',
      lines: 'lineitem1 lineitems',
      type: '',
      quantity: 'quantity qty itemquantity productqty quantityrefund',
      price: 'itemcost unitprice price itemprice',
      lineTotal: 'itemtotal linetotal productnetrevenue',
    },
    packedLines: {
      separator: /;(?=(?:id|name|product_id):)/,
      item: [/(?:^|\|)sku:([^|]*)/, /(?:^|\|)product_id:([^|]*)/],
      quantity: [/(?:^|\|)quantity:([^|]*)/],
      price: [],
      lineTotal: [/(?:^|\|)total:([^|]*)/],
    },
  },
  {
    name: 'Etsy order items',
    signature: [/^listingid$/, /^saledate$/],
    dateOrder: 'mdy',
    // "Transaction ID" numbers the lines.
    names: { item: 'sku listingid', itemFallback: 'listingid', type: '', order: 'orderid', at: 'saledate' },
  },
  {
    name: 'Square item sales',
    signature: [/^pricepointname$/],
    names: {
      user: 'customerid',
      item: 'sku item',
      itemFallback: 'item',
      lineTotal: 'netsales grosssales',
      zone: 'timezone',
    },
  },
  { name: 'GA4 events', signature: [/^userpseudoid$/], isEventLog: true, names: {} },
  {
    name: 'Segment events',
    signature: [/^(anonymousid|messageid|previousid|properties)$/, /^event$/],
    isEventLog: true,
    names: {
      visitor: 'anonymousid',
      previousUser: 'previousid',
      item: 'productid itemid sku',
      itemFallback: 'sku',
      type: 'event',
      at: 'timestamp originaltimestamp sentat receivedat',
      status: '',
    },
  },
  {
    name: 'Amazon Personalize interactions',
    signature: [/^userid$/, /^itemid$/, /^timestamp$/, /^eventvalue$/],
    names: {},
  },
];
