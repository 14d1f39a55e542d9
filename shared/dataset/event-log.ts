import { type Event, splitRatedPurchase } from '../domain/events/event.ts';
import { IdIndex } from '../math/id-index.ts';

/** The time of an undated event: before every real one. */
export const UNDATED = -1;
/** The user of a guest's line, or the order of an event that has none. */
export const NONE = -1;

/**
 * Events in columnar layout, with dictionary-encoded ids. Unused columns are absent, so plain (user, item) pairs cost
 * eight bytes a row. Events with equal times are ordered by `sequence`, and then by row.
 */
export interface EventLog {
  length: number;
  users: string[];
  items: string[];
  orders: string[];
  types: string[];
  user: Int32Array;
  item: Int32Array;
  /** Absent when every event is of `types[0]`. */
  type?: Uint16Array;
  order?: Int32Array;
  /** NaN where the event is not a rating. */
  rating?: Float64Array;
  seconds?: Float32Array;
  /** 1 by default. Of events other than purchases, only negative quantities are kept. */
  quantity?: Float32Array;
  sequence?: Float64Array;
  at?: Float64Array;
}

type Column = Int32Array | Uint16Array | Float64Array | Float32Array;

/** A column that is allocated at the first value that differs from `defaultValue`. */
class GrowingColumn<Values extends Column> {
  private values?: Values;
  private readonly ArrayType: new (
    length: number,
  ) => Values;
  private readonly defaultValue: number;

  constructor(ArrayType: new (length: number) => Values, defaultValue: number) {
    this.ArrayType = ArrayType;
    this.defaultValue = defaultValue;
  }

  set(row: number, value: number | undefined): void {
    if (value === undefined || value === this.defaultValue) return;
    if (!this.values || row >= this.values.length) this.values = this.toArray(Math.max(64, row * 2));
    this.values[row] = value;
  }

  toArray(length: number): Values {
    const values = new this.ArrayType(length);
    const existing = this.values?.subarray(0, length);
    if (existing) values.set(existing);
    if (this.defaultValue !== 0) values.fill(this.defaultValue, existing?.length ?? 0);
    return values;
  }

  toArrayIfUsed(length: number): Values | undefined {
    return this.values && this.toArray(length);
  }
}

/** Builds an `EventLog` incrementally. */
export class EventLogBuilder {
  length = 0;
  private readonly users = new IdIndex();
  private readonly items = new IdIndex();
  private readonly orders = new IdIndex();
  private readonly types = new IdIndex();
  private readonly user = new GrowingColumn(Int32Array, NONE);
  private readonly item = new GrowingColumn(Int32Array, 0);
  private readonly type = new GrowingColumn(Uint16Array, 0);
  private readonly order = new GrowingColumn(Int32Array, NONE);
  private readonly rating = new GrowingColumn(Float64Array, Number.NaN);
  private readonly seconds = new GrowingColumn(Float32Array, 0);
  private readonly quantity = new GrowingColumn(Float32Array, 1);
  private readonly sequence = new GrowingColumn(Float64Array, 0);
  private readonly at = new GrowingColumn(Float64Array, UNDATED);

  add(event: Event): void {
    if (event.rating === undefined || event.type === 'rating') this.addRow(event);
    else for (const part of splitRatedPurchase(event)) this.addRow(part);
  }

  private addRow(event: Event): void {
    const row = this.length++;
    if (event.user !== undefined) this.user.set(row, this.users.add(event.user));
    if (event.order !== undefined) this.order.set(row, this.orders.add(event.order));
    if (event.quantity !== undefined && (event.quantity < 0 || event.type === 'purchase')) {
      this.quantity.set(row, event.quantity);
    }
    this.sequence.set(row, event.sequence);
    this.item.set(row, this.items.add(event.item));
    if (event.type !== this.types.ids[0]) this.type.set(row, this.types.add(event.type));
    this.rating.set(row, event.rating);
    this.seconds.set(row, event.seconds);
    this.at.set(row, event.at);
  }

  finish(): EventLog {
    const { length } = this;
    return {
      length,
      users: this.users.ids,
      items: this.items.ids,
      orders: this.orders.ids,
      types: this.types.ids,
      user: this.user.toArray(length),
      item: this.item.toArray(length),
      type: this.type.toArrayIfUsed(length),
      order: this.order.toArrayIfUsed(length),
      rating: this.rating.toArrayIfUsed(length),
      seconds: this.seconds.toArrayIfUsed(length),
      quantity: this.quantity.toArrayIfUsed(length),
      sequence: this.sequence.toArrayIfUsed(length),
      at: this.at.toArrayIfUsed(length),
    };
  }
}

/** Converts `events` to columnar layout. */
export function toEventLog(events: Iterable<Event>): EventLog {
  const builder = new EventLogBuilder();
  for (const event of events) builder.add(event);
  return builder.finish();
}

/** Converts `row` back to an event. The log has no `via`, `price` or `recommendationId`. */
export function getEventAt(log: EventLog, row: number): Event {
  const order = log.order?.[row] ?? NONE;
  const rating = log.rating?.[row] ?? Number.NaN;
  const at = log.at?.[row] ?? UNDATED;
  const quantity = log.quantity?.[row];
  return {
    user: log.user[row] === NONE ? undefined : log.users[log.user[row]],
    item: log.items[log.item[row]],
    type: log.types[log.type?.[row] ?? 0],
    order: order === NONE ? undefined : log.orders[order],
    rating: Number.isNaN(rating) ? undefined : rating,
    seconds: log.seconds?.[row],
    quantity: quantity === 1 ? undefined : quantity,
    sequence: log.sequence?.[row],
    at: at === UNDATED ? undefined : at,
  };
}

/** Yields the events of `log`, in row order. */
export function* iterateEvents(log: EventLog): Generator<Event> {
  for (let row = 0; row < log.length; row++) yield getEventAt(log, row);
}
