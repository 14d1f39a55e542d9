import { toEventLog } from '../../dataset/event-log.ts';
import { applyRefunds } from '../../dataset/refunds.ts';
import { type Event, isRefund } from '../../domain/events/event.ts';

/** A dated order line after its refunds. */
export interface NetPurchase {
  product: string;
  /** Equal for the lines of one order. Without an order id, those are the lines with equal times. */
  orderKey: string | number;
  at: number;
  /** Undefined if the line has no price. */
  revenue: number | undefined;
}

/** Tolerates the rounding error of the 32-bit quantities that refunds are matched in. */
const FRACTION_TOLERANCE = 1e-6;

/**
 * Keeps the earliest copy of each order line. A purchase that is retried without a time is stored at two times, so
 * a line with an order id is identified without its time. A copy with a price takes precedence.
 */
function deduplicateLines(events: Event[]): Event[] {
  const getLineKey = (event: Event): string => {
    const { order, item, quantity = 1, at } = event;
    return JSON.stringify([order, item, quantity, order === undefined || isRefund(event) ? at : null]);
  };
  const newestFirst = events.toSorted((a, b) => (b.at ?? Number.MAX_VALUE) - (a.at ?? Number.MAX_VALUE));
  return [...Map.groupBy(newestFirst, getLineKey).values()].flatMap((copies) => {
    const byPrice = new Map(copies.map((event) => [event.price, event]));
    if (byPrice.size > 1) byPrice.delete(undefined);
    return [...byPrice.values()];
  });
}

/** Groups one product's lines by variant, which may differ in price, unless a refund names one that was not bought. */
function groupForRefunds(lines: Event[]): Event[][] {
  const byVariant = [...Map.groupBy(lines, ({ item }) => item).values()];
  return byVariant.some((variantLines) => variantLines.every(isRefund)) ? [lines] : byVariant;
}

function subtractRefunds(product: string, lines: Event[]): NetPurchase[] {
  const refunded = lines.map(() => ({ fraction: 0, value: 0 }));
  if (lines.some(isRefund)) {
    applyRefunds(toEventLog(lines), [...lines.keys()], (purchaseRow, refundRow, amount) => {
      const { quantity = 1, price = 0 } = lines[purchaseRow];
      const fraction = amount / Math.fround(quantity);
      refunded[purchaseRow].fraction += fraction;
      refunded[purchaseRow].value += fraction * quantity * (lines[refundRow].price ?? price);
    });
  }
  return lines.flatMap(({ quantity = 1, price, order, at }, row) => {
    if (quantity <= 0 || at === undefined) return [];
    const grossValue = quantity * (price ?? 0);
    const netValue = grossValue - refunded[row].value;
    const hasValue = netValue > grossValue * FRACTION_TOLERANCE;
    if (!hasValue && refunded[row].fraction >= 1 - FRACTION_TOLERANCE) return [];
    return { product, orderKey: order ?? at, at, revenue: price === undefined ? undefined : Math.max(0, netValue) };
  });
}

/**
 * Nets one buyer's purchases and refunds, and returns the lines that remain, oldest first. A refund is valued at its
 * own price, or else at the purchase's.
 */
export function computeNetPurchases(events: Event[], getProductId: (item: string) => string): NetPurchase[] {
  const byProduct = Map.groupBy(deduplicateLines(events), ({ item }) => getProductId(item));
  return [...byProduct]
    .flatMap(([product, lines]) => groupForRefunds(lines).flatMap((group) => subtractRefunds(product, group)))
    .sort((a, b) => a.at - b.at);
}
