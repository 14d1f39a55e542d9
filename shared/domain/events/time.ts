import { DAY_MS } from '../limits.ts';

const ISO_8601 =
  /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:Z|([+-])(\d\d):?(\d\d)?)?)?$/i;
/** As seconds this is the year 5138, and as milliseconds 1973, so the unit is unambiguous. */
const SECONDS_END = 1e11;
const MILLISECONDS_END = 1e14;
const MICROSECONDS_END = 1e17;
const COMPACT = /^((?:19|20)\d\d)([01]\d)([0-3]\d)(?:T?([0-2]\d)([0-5]\d)([0-5]\d)?Z?)?$/;

function parseIso(text: string): number {
  const match = ISO_8601.exec(text);
  if (!match) return Number.NaN;
  const [year, month, day, hour, minute, second] = match.slice(1, 7).map((part) => Number(part ?? 0));
  const [fraction = '0', sign, zoneHours = '0', zoneMinutes = '0'] = match.slice(7);
  const dayExists = month >= 1 && month <= 12 && new Date(Date.UTC(year, month - 1, day)).getUTCDate() === day;
  if (year < 1900 || !dayExists || hour > 23 || minute > 59 || second > 60 || Number(zoneHours) > 18) return Number.NaN;
  const offset = (sign === '-' ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes));
  return Date.UTC(year, month - 1, day, hour, minute - offset, second) + Math.round(Number(`0.${fraction}`) * 1000);
}

function parseNumber(value: number): number {
  // The range test keeps the regular expression off the path of present-day epoch times.
  const compact =
    value >= 19e6 && (value < 21e6 || (value >= 19e10 && value < 21e10) || (value >= 19e12 && value < 21e12));
  if (compact && COMPACT.test(String(value))) return parseCompact(String(value));
  if (value < SECONDS_END) return Math.round(value * 1000);
  return value < MILLISECONDS_END ? Math.round(value) : Math.floor(value / (value < MICROSECONDS_END ? 1e3 : 1e6));
}

function parseCompact(text: string): number {
  const [, year, month, day, hour = '00', minute = '00', second = '00'] = COMPACT.exec(text) ?? [];
  return parseIso(`${year}-${month}-${day}T${hour}:${minute}:${second}`);
}

/**
 * Epoch milliseconds from ISO 8601 (UTC when it has no offset), its compact form (20261201, also as a number), or an
 * epoch time in seconds, milliseconds, microseconds or nanoseconds. NaN for anything else.
 */
export function toEpochMs(value: string | number): number {
  if (typeof value === 'number') return parseNumber(value);
  if (/^\d+(\.\d+)?$/.test(value)) return parseNumber(Number(value));
  return COMPACT.test(value) ? parseCompact(value) : parseIso(value);
}

function padNumber(value: number, width = 2): string {
  return String(value).padStart(width, '0');
}

/** Returns a function that equals `toISOString` on whole epoch milliseconds, in a third of the time if days repeat. */
export function createIsoFormatter(): (time: number) => string {
  const prefixByDay = new Map<number, string>();
  const formatDay = (day: number): string => new Date(day * DAY_MS).toISOString().slice(0, -'00:00:00.000Z'.length);
  return (time) => {
    const day = Math.floor(time / DAY_MS);
    const ms = (time - day * DAY_MS) | 0;
    const [hour, minute, second] = [(ms / 3_600_000) | 0, ((ms / 60_000) | 0) % 60, ((ms / 1000) | 0) % 60];
    const clock = `${padNumber(hour)}:${padNumber(minute)}:${padNumber(second)}.${padNumber(ms % 1000, 3)}Z`;
    return prefixByDay.getOrInsertComputed(day, formatDay) + clock;
  };
}
