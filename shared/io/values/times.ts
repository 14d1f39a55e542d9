import { InputError, quote } from '../../domain/errors.ts';
import { toEpochMs } from '../../domain/events/time.ts';
import { DAY_MS } from '../../domain/limits.ts';
import { getCellText, isMissing } from '../cells.ts';
import type { Table } from '../mapping/table.ts';
import { listSampleValues, searchColumn } from '../mapping/table-columns.ts';
import { FileOptionError } from '../option-error.ts';
import type { DateOrder } from '../options.ts';
import { AmbiguousCell } from '../read-pass.ts';
import type { Row } from '../rows.ts';
import { type DayCandidates, findClockStart, ISO_DAY_LENGTH, parseClockAt, parseDay, parseIsoDay } from './dates.ts';
import { NumberColumn, parsePlainNumber } from './numbers.ts';
import { convertWallTime } from './time-zones.ts';

/** Spreadsheets count days; this one is 1 January 1970. */
const SERIAL_OF_EPOCH = 25_569;
const SERIAL = /^[2-6](\d{4}([.,]\d+)?|\d[,.\s]\d{3}[.,]\d+)$/;
/** An epoch time, or a time of day with an offset. */
const ABSOLUTE = /^\d{9,}\b|:\d\d(\.\d+)?\s*(Z|UTC|GMT|[+-]\d)/i;
/** `toEpochMs` reads smaller numbers as seconds or as compact dates. */
const MIN_UNAMBIGUOUS_MS = 21e10;
const EPOCH = /^\d+(\.\d+)?$/;
const FORMATTED_EPOCH = /^(\d{1,3}([,.\s'’]\d{3}){2,}|\d[.,]\d{8,}e\+?\d+)$/i;
const MAX_CACHED_DAYS = 50_000;

function getDayPart(text: string, clockOffset = findClockStart(text)): string {
  return text.slice(0, Math.max(0, clockOffset - 1));
}

/** The order that a day must be in. A year of two digits is taken to stand last, except between dashes. */
function inferOrder(day: string, { dmy, mdy, ymd }: DayCandidates): DateOrder | undefined {
  if (ymd !== undefined && day.includes('-')) return undefined;
  return (dmy === undefined) === (mdy === undefined) ? undefined : dmy === undefined ? 'mdy' : 'dmy';
}

/** Reads times as programs and spreadsheets write them. With no zone they are UTC. */
export class TimeColumn {
  private readonly table: Table;
  private readonly field: string;
  private readonly now: number;
  private readonly hasOrders: boolean;
  private readonly column: number;
  private readonly numbers: NumberColumn;
  private readonly serial: boolean;
  private readonly days = new Map<string | number, number>();
  private order?: DateOrder;
  private lastText = '';
  private lastTime?: number | string;

  constructor(table: Table, field: string, now: number) {
    this.table = table;
    this.field = field;
    this.now = now;
    this.hasOrders = table.columns.order !== undefined;
    this.column = table.columns[field] ?? -1;
    this.order = table.options.dateOrder;
    this.numbers = new NumberColumn(table, field);
    const sample = listSampleValues(table, this.column);
    this.serial = sample.length > 0 && sample.every((text) => SERIAL.test(text));
    if (this.serial) table.options.notice?.(`${table.path}: times such as ${sample[0]} are read as spreadsheet dates`);
  }

  /** A time as `toEpochMs` takes it; undefined for a blank. */
  read(row: Row): number | string | undefined {
    if (this.column < 0) return undefined;
    const { zone, clock } = this.table.columns;
    const cell = row[this.column];
    const isTimestamp = cell instanceof Date && clock === undefined;
    const time = isTimestamp ? this.toInput(cell.getTime(), '') : this.readText(row);
    if (zone === undefined || time === undefined) return time;
    const zoneName = getCellText(row, zone);
    const written = `${isTimestamp ? '' : getCellText(row, this.column)} ${getCellText(row, clock)}`;
    if (zoneName === '' || ABSOLUTE.test(written)) return time;
    return this.toInput(convertWallTime(toEpochMs(time), zoneName), written);
  }

  private readText(row: Row): number | string | undefined {
    const { clock } = this.table.columns;
    const day = getCellText(row, this.column);
    // An order's lines repeat its time.
    if (this.hasOrders && clock === undefined && day === this.lastText) return this.lastTime;
    const isoDay = parseIsoDay(day);
    if (isoDay > 0) {
      const start = this.days.get(isoDay) ?? this.cacheDay(day.slice(0, ISO_DAY_LENGTH), isoDay);
      this.lastTime = this.toInput(start + parseClockAt(day, ISO_DAY_LENGTH + 1), day);
      this.lastText = day;
      return this.lastTime;
    }
    const time = getCellText(row, clock);
    const text = time.includes(':') && !/:|^\d{9}/.test(day) ? `${day} ${time}` : day;
    if (text !== this.lastText) {
      this.lastTime = this.parse(text);
      this.lastText = text;
    }
    return this.lastTime;
  }

  private parse(text: string): number | string | undefined {
    if (this.serial && SERIAL.test(text)) {
      return this.toInput(Math.round((this.numbers.parse(text) - SERIAL_OF_EPOCH) * 86_400) * 1000, text);
    }
    if (EPOCH.test(text)) return parsePlainNumber(text) || Number(text);
    if (/^\d{8}T\d+Z?$/.test(text)) return text;
    if (text.length < 10 && isMissing(text)) return undefined;
    const start = findClockStart(text);
    if (start > text.length && FORMATTED_EPOCH.test(text)) return this.numbers.parse(text);
    const clock = start > text.length ? 0 : parseClockAt(text, start);
    const day = getDayPart(text, start);
    return this.toInput(Number.isNaN(clock) ? clock : (this.days.get(day) ?? this.cacheDay(day)) + clock, text);
  }

  /** Returns ISO 8601 where a number would be ambiguous, or would make the error for a future time unreadable. */
  private toInput(time: number, text: string): number | string {
    if (Number.isNaN(time)) {
      const order = this.order ? ` in the column's order, ${this.order}` : '';
      throw new InputError(
        `${this.field} must be a real date${order}, such as 2024-01-31 09:50:00 +0100, or epoch time, not ${quote(text)}`,
        this.field,
      );
    }
    return time < MIN_UNAMBIGUOUS_MS || time > this.now + DAY_MS ? new Date(time).toISOString() : time;
  }

  private cacheDay(day: string, key: string | number = day): number {
    const start = this.selectCandidate(day, parseDay(day)) ?? Number.NaN;
    if (this.days.size === MAX_CACHED_DAYS) this.days.clear();
    this.days.set(key, start);
    return start;
  }

  private selectCandidate(day: string, candidates: DayCandidates): number | undefined {
    const { dmy, mdy, ymd } = candidates;
    if (dmy === undefined && mdy === undefined)
      return /\d{4}|\p{L}/u.test(day) || this.order === 'ymd' ? ymd : undefined;
    this.order ??= inferOrder(day, candidates);
    if (this.order) return candidates[this.order];
    if (dmy === mdy && (ymd === undefined || !day.includes('-'))) return dmy;
    throw new AmbiguousCell(() => this.resolveOrder(day));
  }

  private async resolveOrder(day: string): Promise<void> {
    const { table } = this;
    const seen = new Set<string>();
    this.order = await searchColumn(table, this.column, (text) => {
      const other = getDayPart(text);
      if (seen.has(other)) return undefined;
      if (seen.size < MAX_CACHED_DAYS) seen.add(other);
      return inferOrder(other, parseDay(other));
    });
    this.order ??= table.preset?.dateOrder;
    if (this.order) return;
    const orders = { dmy: 'day', mdy: 'month', ymd: 'year' };
    throw new FileOptionError(
      `${table.path}, column ${table.describeField(this.field)}: the order of day and month in ${quote(day)} is ambiguous, and no other row decides it`,
      Object.entries(orders).map(([value, part]) => ({
        option: 'dateOrder',
        value,
        purpose: `If the ${part} is first`,
      })),
    );
  }
}

/** Whether a cell is a calendar date, with or without a time, or an epoch time between 1995 and now. */
export function isTimeLike(text: string): boolean {
  if (!EPOCH.test(text)) return Object.keys(parseDay(getDayPart(text))).length > 0;
  const time = toEpochMs(text);
  return time > Date.UTC(1995, 0) && time < Date.now() + DAY_MS;
}
