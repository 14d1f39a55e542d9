import { isPlaceholderId } from '../../domain/connections.ts';
import { InputError } from '../../domain/errors.ts';
import { type EventRules, toEvent } from '../../domain/events/event.ts';
import { toEpochMs } from '../../domain/events/time.ts';
import { toId } from '../../domain/ids.ts';
import { getCellText, isMissing } from '../cells.ts';
import { toColumnKey } from '../mapping/columns.ts';
import type { EventField } from '../mapping/event-fields.ts';
import type { ReadPass } from '../read-pass.ts';
import type { Row } from '../rows.ts';
import { CANCEL, IGNORE, parseOrderStatus, RETURN, TypeMap } from '../values/event-types.ts';
import { IdColumn } from '../values/ids.ts';
import { NumberColumn } from '../values/numbers.ts';
import { TimeColumn } from '../values/times.ts';
import type { EventTable } from './event-schema.ts';
import type { Records } from './records.ts';

type Status = ReturnType<typeof parseOrderStatus>;
type Time = number | string | undefined;

/** The fields that an export may give only on an order's first line. */
interface OrderHeader {
  order: string;
  user?: string;
  at: Time;
  status: Status;
  isCancellationRecorded?: boolean;
}

const MAX_PRICE = 1e9;

/** Converts the rows of one file to events, merges and cancellations. */
export class EventRowReader {
  private readonly table: EventTable;
  private readonly rules: EventRules;
  private readonly pass: ReadPass;
  private readonly ids: Record<
    'user' | 'visitor' | 'previousUser' | 'item' | 'itemFallback' | 'order' | 'parentLine',
    IdColumn
  >;
  private readonly numbers: Record<
    'rating' | 'value' | 'seconds' | 'quantity' | 'price' | 'lineTotal' | 'position',
    NumberColumn
  >;
  private readonly time: TimeColumn;
  private readonly types: TypeMap;
  private readonly isZeroGuest: boolean;
  /** A column named only "status" may describe the line and not the order. */
  private readonly isOrderStatus: boolean;
  /** Only `user` and `item` are mapped, which is the form of the largest files. */
  private readonly isPairTable: boolean;
  private readonly hasVisitors: boolean;
  private readonly mergesVisitors: boolean;
  /** The account that each anonymous id was last merged into. */
  private readonly accounts = new Map<string, string>();
  private readonly now = Date.now();
  private orderHeader?: OrderHeader;

  constructor(table: EventTable, rules: EventRules, pass: ReadPass) {
    const { columns, header, options, preset } = table;
    const getKey = (field: EventField): string => toColumnKey(header?.[columns[field] ?? -1] ?? '');
    const optional = [columns.user, columns.visitor, columns.order].filter((column) => column !== undefined).length > 1;
    this.table = table;
    this.rules = rules;
    this.pass = pass;
    this.ids = {
      user: new IdColumn(table, 'user', pass, { person: true, optional }),
      visitor: new IdColumn(table, 'visitor', pass, { person: true, optional }),
      previousUser: new IdColumn(table, 'previousUser', pass, { person: true, optional }),
      item: new IdColumn(table, 'item', pass),
      itemFallback: new IdColumn(table, 'itemFallback', pass),
      order: new IdColumn(table, 'order', pass, { optional }),
      parentLine: new IdColumn(table, 'parentLine', pass, { optional: true }),
    };
    this.numbers = {
      rating: new NumberColumn(table, 'rating'),
      value: new NumberColumn(table, 'value'),
      seconds: new NumberColumn(table, 'seconds'),
      quantity: new NumberColumn(table, 'quantity'),
      price: new NumberColumn(table, 'price'),
      position: new NumberColumn(table, 'position'),
      lineTotal: new NumberColumn(table, 'lineTotal'),
    };
    this.time = new TimeColumn(table, 'at', this.now);
    this.types = new TypeMap(table, rules);
    this.isZeroGuest = !options.exactIds && getKey('user').startsWith('customer');
    this.isOrderStatus = preset !== undefined || getKey('status') !== 'status';
    this.isPairTable = !preset && Object.keys(columns).sort().join() === 'item,user';
    this.hasVisitors = (columns.visitor ?? columns.previousUser) !== undefined;
    // Sessions are too many to merge, and each belongs to one visit.
    this.mergesVisitors =
      columns.user !== undefined && columns.visitor !== undefined && !getKey('visitor').includes('session');
  }

  /** Appends the row's records. Every cell is read before the first append, so a row can be retried. */
  readRow(row: Row, records: Records): void {
    const { ids, numbers, pass } = this;
    const { columns, preset, options } = this.table;
    if (this.isPairTable) {
      const [user, item] = [ids.user.read(row), ids.item.read(row)];
      if (item === undefined) throw new InputError('item is missing', 'item');
      records.events.push(toEvent({ user, item }, this.rules, this.now));
      return;
    }
    const rawType = getCellText(row, columns.type);
    let type = rawType === '' ? undefined : this.types.resolve(rawType);
    const account = ids.user.read(row);
    const visitor = this.hasVisitors ? (ids.previousUser.read(row) ?? ids.visitor.read(row)) : undefined;
    const item = type === IGNORE ? undefined : (ids.item.read(row) ?? ids.itemFallback.read(row));
    const order = type === IGNORE ? undefined : ids.order.read(row);
    const reversesOrder =
      order !== undefined && (type === CANCEL || (type === RETURN && item === undefined && preset?.isEventLog));
    if (
      type === IGNORE ||
      (preset?.isEventLog && !reversesOrder && (item === undefined || (rawType === '' && columns.type !== undefined)))
    ) {
      if (account !== undefined && visitor !== undefined) this.addMerge(visitor, account, this.time.read(row), records);
      pass.note(type === IGNORE ? 'of an ignored event type left out' : 'about no item left out');
      return;
    }
    if (type === undefined && rawType !== '') this.types.reject(rawType);

    let user = account ?? visitor;
    const ownStatus = this.readStatus(row);
    let status = ownStatus;
    let orderHeader: OrderHeader | undefined;
    if (order !== undefined) {
      // The head is set before any cell can fail, so that skipping a bad first line loses neither user nor status.
      if (order !== this.orderHeader?.order) this.orderHeader = { order, user, at: undefined, status };
      orderHeader = this.orderHeader;
      if (getCellText(row, columns.status) === '') status ??= orderHeader.status;
      user ??= orderHeader.user;
      if (this.isZeroGuest && user === '0') {
        user = undefined;
        pass.note('of customer 0, read as guests (--exact-ids keeps the id)');
      }
    }
    const at = this.time.read(row) ?? orderHeader?.at;
    if (orderHeader) orderHeader.at ??= at;
    const lineStatus =
      columns.lineStatus === undefined ? undefined : parseOrderStatus(getCellText(row, columns.lineStatus));
    if (reversesOrder || type === CANCEL || status === 'cancelled' || lineStatus === 'cancelled') {
      const isWholeOrder =
        reversesOrder || (status === 'cancelled' && (this.isOrderStatus || columns.status === undefined));
      if (orderHeader) this.addCancellation(orderHeader, user, isWholeOrder ? undefined : item, records);
      pass.note('of cancelled or failed orders left out');
      return;
    }
    if (
      (columns.parentLine !== undefined && ids.parentLine.read(row) !== undefined) ||
      (preset?.isEventLog && user === undefined && !orderHeader)
    ) {
      pass.note(preset?.isEventLog ? 'with no user left out' : 'that repeat their parent line left out');
      return;
    }
    if (item === undefined) throw new InputError('item is missing', 'item');

    let quantity = numbers.quantity.read(row);
    const seconds = numbers.seconds.read(row);
    let rating = numbers.rating.read(row) ?? (type === 'rating' ? numbers.value.read(row) : undefined);
    if (type === undefined && order !== undefined) type = 'purchase';
    // Beside another type, 0 fills the column of a row that has no rating.
    if (
      (rating === 0 || (rating === -1 && options.zeroRating === 'unrated')) &&
      (options.zeroRating ?? (type === undefined || type === 'rating' ? 'dislike' : 'unrated')) === 'unrated'
    ) {
      [rating, type] = [undefined, type === 'rating' ? 'like' : type];
      pass.note('rated 0, read as unrated');
    }
    if (type === RETURN) [type, quantity] = ['purchase', -Math.abs(quantity ?? 1)];
    // Only a purchase can be a return; on other events a quantity of 0 fills the column.
    else if (quantity !== undefined && quantity <= 0 && type !== undefined && type !== 'purchase') quantity = undefined;
    const price = type === 'purchase' ? this.readPrice(row, quantity) : undefined;
    const via = getCellText(row, columns.via);
    const sequence = options.readsPositions && columns.at === undefined ? numbers.position.read(row) : undefined;
    const event = toEvent(
      { user, item, type, rating, seconds, quantity, price, order, at, via, sequence },
      this.rules,
      this.now,
    );
    if (account !== undefined && visitor !== undefined) this.addMerge(visitor, account, at, records);
    records.events.push(event);

    if ((lineStatus ?? status) === 'refunded' && event.type === 'purchase' && (quantity ?? 1) > 0) {
      const { rating: _, ...purchase } = event;
      records.events.push({ ...purchase, quantity: -(quantity ?? 1) });
      pass.note('of refunded orders, each read as a purchase and its refund');
    }
    if (at === undefined && columns.at !== undefined) pass.note('with no time, read as undated');
    if (
      event.type === 'like' &&
      type === undefined &&
      (columns.rating ?? columns.type ?? columns.order) !== undefined
    ) {
      pass.note('with no rating, type or order, read as likes');
    }
  }

  private readStatus(row: Row): Status {
    const { columns, preset } = this.table;
    if (columns.cancelled !== undefined && !isMissing(getCellText(row, columns.cancelled))) return 'cancelled';
    if (columns.status === undefined) return undefined;
    const text = getCellText(row, columns.status);
    return preset?.refundedStatus?.test(text) ? 'refunded' : parseOrderStatus(text);
  }

  /** The unit price. An unusable amount is left out, since the purchase stands without it. */
  private readPrice(row: Row, quantity = 1): number | undefined {
    const { columns } = this.table;
    const unitText = getCellText(row, columns.price);
    const text = unitText || getCellText(row, columns.lineTotal);
    if (text === '') return undefined;
    const cell = row[(unitText ? columns.price : columns.lineTotal) ?? -1];
    const amount =
      typeof cell === 'number' ? cell : (unitText ? this.numbers.price : this.numbers.lineTotal).parseMoney(text);
    const price = unitText ? amount : Math.round((amount / quantity) * 1e4) / 1e4;
    if (price >= 0 && price <= MAX_PRICE) return price;
    this.pass.note('with an unusable price, read without it');
    return undefined;
  }

  private addCancellation(
    orderHeader: OrderHeader,
    user: string | undefined,
    item: string | undefined,
    records: Records,
  ): void {
    if (orderHeader.isCancellationRecorded) return;
    records.cancellations.push({
      ...(user !== undefined && { user: toId(user, 'user') }),
      order: toId(orderHeader.order, 'order'),
      ...(item !== undefined && { item: toId(item, 'item') }),
    });
    orderHeader.isCancellationRecorded = item === undefined;
  }

  private addMerge(from: string, into: string, time: Time, records: Records): void {
    if (from === into || this.accounts.get(from) === into || isPlaceholderId(from) || isPlaceholderId(into)) return;
    // A short visitor number may equal another person's user id.
    if (!this.table.preset?.isEventLog && (!this.mergesVisitors || /^\d{1,9}$/.test(from))) return;
    const at = time === undefined ? Number.NaN : toEpochMs(time);
    records.merges.push({ from: toId(from, 'visitor'), into: toId(into, 'user'), ...(at >= 0 && { at }) });
    this.accounts.set(from, into);
  }
}
