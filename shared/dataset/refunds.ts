import { compareIds } from '../math/id-index.ts';
import { type EventLog, NONE, UNDATED } from './event-log.ts';

/** Tolerates the rounding error of fractional quantities, which the log holds as 32-bit floats. */
const QUANTITY_TOLERANCE = 1e-6;

interface OrderLine {
  rows: number[];
  time: number;
  order: number;
  /** Negative for a refund. */
  quantity: number;
  refundedQuantity: number;
}

export interface RefundResult {
  /** The rows of the purchases that were refunded in full. */
  refundedRows: number[];
  /** The time of the newest refund that matched a purchase, or `-Infinity`. */
  lastRefundTime: number;
}

/** Groups repeats of one event into one line, and sorts the lines oldest first. */
function toOrderLines(log: EventLog, rows: number[]): OrderLine[] {
  const lines = new Map<string, OrderLine>();
  for (const row of rows) {
    const [time, order, quantity] = [log.at?.[row] ?? UNDATED, log.order?.[row] ?? NONE, log.quantity?.[row] ?? 1];
    // The retry of an order line that was sent without a time has a later time. Two refunds of one order may be alike.
    const key = `${order !== NONE && quantity > 0 ? '' : time},${order},${quantity},${log.item[row]}`;
    const line = lines.getOrInsert(key, { rows: [], time, order, quantity, refundedQuantity: 0 });
    line.rows.push(row);
    line.time = Math.min(line.time, time);
  }
  // Ties are broken by content, so that the result is independent of the row order.
  const getOrderId = ({ order }: OrderLine): string => log.orders[order] ?? '';
  return [...lines.values()].sort(
    (a, b) => a.time - b.time || compareIds(getOrderId(a), getOrderId(b)) || a.quantity - b.quantity,
  );
}

/**
 * Nets the refunds among `rows`, which are one buyer's purchases and refunds of one product.
 * A refund applies to the lines of its own order. If that order has none, as with a credit note, it applies to the
 * purchases up to its time, newest first. An undated refund applies to purchases of any time.
 * `onRefund` receives each quantity that a refund takes from a purchase.
 */
export function applyRefunds(
  log: EventLog,
  rows: number[],
  onRefund?: (purchaseRow: number, refundRow: number, quantity: number) => void,
): RefundResult {
  const lines = toOrderLines(log, rows);
  const purchases = lines.filter(({ quantity }) => quantity > 0);
  const purchasesByOrder = Map.groupBy(purchases, ({ order }) => order);
  purchasesByOrder.delete(NONE);
  let lastRefundTime = Number.NEGATIVE_INFINITY;

  /** Pops from `stack` the purchases that `refund` exhausts. */
  function subtractRefund(refund: OrderLine, stack: OrderLine[]): void {
    let remaining = -refund.quantity;
    for (let purchase = stack.at(-1); purchase && remaining > 0; purchase = stack.at(-1)) {
      const amount = Math.min(remaining, purchase.quantity - purchase.refundedQuantity);
      if (amount > 0) lastRefundTime = Math.max(lastRefundTime, refund.time, purchase.time);
      onRefund?.(purchase.rows[0], refund.rows[0], amount);
      purchase.refundedQuantity += amount;
      remaining -= amount;
      if (remaining > 0) stack.pop();
    }
  }

  const refunds = lines.filter(({ quantity }) => quantity < 0);
  const unmatched: OrderLine[] = [];
  for (const refund of refunds) {
    const orderLines = purchasesByOrder.get(refund.order);
    if (orderLines) subtractRefund(refund, orderLines);
    else unmatched.push(refund);
  }
  const earlierPurchases: OrderLine[] = [];
  let nextPurchase = 0;
  for (const refund of unmatched.filter(({ time }) => time !== UNDATED)) {
    while (purchases[nextPurchase]?.time <= refund.time) earlierPurchases.push(purchases[nextPurchase++]);
    subtractRefund(refund, earlierPurchases);
  }
  const allPurchases = [...purchases];
  for (const refund of unmatched.filter(({ time }) => time === UNDATED)) subtractRefund(refund, allPurchases);

  const refunded = purchases.filter((line) => line.refundedQuantity >= line.quantity * (1 - QUANTITY_TOLERANCE));
  return { refundedRows: refunded.flatMap((line) => line.rows), lastRefundTime };
}
