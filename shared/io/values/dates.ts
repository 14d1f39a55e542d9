import { toEpochMs } from '../../domain/events/time.ts';
import type { DateOrder } from '../options.ts';

/** The instant at which a day begins in UTC, under each order of its parts that makes it a real day. */
export type DayCandidates = Partial<Record<DateOrder, number>>;

const MONTH_LOCALES = 'en de fr es it pt nl sv da nb pl ru tr'.split(' ');
const CLOCK =
  /^(\d\d?)[:.](\d\d)(?:[:.](\d\d)(?:[.,](\d+))?)?\s*(?:([ap])\.?\s?m\.?)?\s*(?:Z|UTC|GMT)?\s*(?:([+-])(\d\d?):?(\d\d)?)?(?: UTC| \(.*\))?$/i;

let months: Map<string, number> | undefined;

function findMonth(word: string): number | undefined {
  months ??= new Map(
    MONTH_LOCALES.flatMap((locale) =>
      (['long', 'short'] as const).flatMap((month) => {
        const format = new Intl.DateTimeFormat(locale, { month, day: 'numeric', timeZone: 'UTC' });
        return Array.from({ length: 12 }, (_, index): [string, number] => {
          const name = format.formatToParts(Date.UTC(2000, index)).find(({ type }) => type === 'month')?.value ?? '';
          return [name.toLowerCase().replace('.', ''), index + 1];
        });
      }),
    ),
  );
  return months.get(word.toLowerCase());
}

function getDayStart(year: string, month: string | number, day: string): number {
  const full = year.length === 2 ? `${Number(year) < 70 ? 20 : 19}${year}` : year;
  return toEpochMs(`${full}-${String(month).padStart(2, '0')}-${day.padStart(2, '0')}`);
}

function listDayCandidates(text: string): DayCandidates {
  const numbers = text.match(/\d+/g) ?? [];
  const [a, b, c] = numbers;
  if (numbers.length === 2 && a !== undefined) {
    // The last name is the month: a weekday before it may be spelt like one.
    const month = text
      .match(/\p{L}{3,}/gu)
      ?.map(findMonth)
      .findLast(Boolean);
    if (!month) return {};
    return { ymd: a.length === 4 ? getDayStart(a, month, b) : getDayStart(b, month, a) };
  }
  if (a === undefined || !/^\d+(?:[-/. 年년]+\d+)[-/. 月월]+\d+[.日일]?$/.test(text)) return {};
  if (a.length === 4) return { ymd: getDayStart(a, b, c) };
  return { dmy: getDayStart(c, b, a), mdy: getDayStart(c, a, b), ...(c.length === 2 && { ymd: getDayStart(a, b, c) }) };
}

/** Parses a date without a time, under each order of its parts that is valid. */
export function parseDay(text: string): DayCandidates {
  const candidates = Object.entries(listDayCandidates(text.normalize('NFKC').replace(/[\s,]+$/, '')));
  return Object.fromEntries(candidates.filter(([, start]) => !Number.isNaN(start)));
}

/** Milliseconds from the start of the day in UTC, from such as `9:50 PM` or `09:50:26 +0200`; else NaN. */
function parseClock(text: string): number {
  const match = CLOCK.exec(text);
  if (!match) return Number.NaN;
  const [, hours, minutes, seconds = '0', fraction, meridiem, sign, zoneHours = '0', zoneMinutes = '0'] = match;
  if (+hours > (meridiem ? 12 : 23) || +minutes > 59 || +seconds > 60 || +zoneHours > 18) return Number.NaN;
  const hour = meridiem ? (+hours % 12) + (meridiem.toLowerCase() === 'p' ? 12 : 0) : +hours;
  const offset = (sign === '-' ? -1 : 1) * (+zoneHours * 60 + +zoneMinutes);
  return (
    ((hour * 60 + +minutes - offset) * 60 + +seconds) * 1000 + (fraction ? Math.round(+`0.${fraction}` * 1000) : 0)
  );
}

function readTwoDigits(text: string, offset: number): number {
  return (text.charCodeAt(offset) - 48) * 10 + text.charCodeAt(offset + 1) - 48;
}

const PLAIN_CLOCK = /\d\d:[0-5]\d:[0-5]\d(?:\.\d{3})?(?:Z| UTC)?$/y;

/** Parses the time of day at `offset`. The form that programs write is read in place, several times faster. */
export function parseClockAt(text: string, offset: number): number {
  PLAIN_CLOCK.lastIndex = offset;
  if (!PLAIN_CLOCK.test(text) || readTwoDigits(text, offset) > 23) return parseClock(text.slice(offset));
  const seconds =
    readTwoDigits(text, offset) * 3600 + readTwoDigits(text, offset + 3) * 60 + readTwoDigits(text, offset + 6);
  return (
    seconds * 1000 +
    (text[offset + 8] === '.' ? readTwoDigits(text, offset + 9) * 10 + text.charCodeAt(offset + 11) - 48 : 0)
  );
}

const ISO_DAY = /\d{4}-\d\d-\d\d[T ]\d\d:/y;
/** The length of `YYYY-MM-DD`. */
export const ISO_DAY_LENGTH = 10;

/** The day of an ISO 8601 time as one number, such as 20240131; 0 for any other text. */
export function parseIsoDay(text: string): number {
  ISO_DAY.lastIndex = 0;
  if (text.charCodeAt(4) !== 45 || !ISO_DAY.test(text)) return 0;
  return (
    readTwoDigits(text, 0) * 1e6 + readTwoDigits(text, 2) * 1e4 + readTwoDigits(text, 5) * 100 + readTwoDigits(text, 8)
  );
}

/** Where the time of day begins in a cell, or its length if there is none. The character before it is a separator. */
export function findClockStart(text: string): number {
  const colon = text.indexOf(':');
  if (colon < 0) return /(?<=\d{4},? )\d\d?\.\d\d(\.\d\d)?$/.exec(text)?.index ?? text.length + 1;
  const tens = text.charCodeAt(colon - 2);
  return tens >= 48 && tens <= 57 ? colon - 2 : colon - 1;
}
