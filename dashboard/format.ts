import type { Item } from '../shared/domain/catalog/item.ts';
import type { Method } from '../shared/domain/settings.ts';

export const METHOD_NAMES: Record<Method, string> = {
  'item-based': 'Item-based',
  'user-based': 'User-based',
  'slope-one': 'Slope One',
  content: 'Content',
  social: 'Social',
};

const SECONDS_BY_UNIT = [
  ['year', 31_557_600],
  ['month', 2_629_800],
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;

export function formatCount(value: number): string {
  return value.toLocaleString('en');
}

/** Formats `value` with `noun` in the singular or the plural: "1 row", "2 rows". */
export function formatQuantity(value: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(value)} ${value === 1 ? noun : plural}`;
}

export function formatNumber(value: number): string {
  return value.toLocaleString(
    'en',
    Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );
}

export function formatPercent(ratio: number): string {
  return ratio.toLocaleString('en', { style: 'percent', maximumSignificantDigits: 2 });
}

export function formatAge(timestamp: string): string {
  const seconds = (Date.now() - Date.parse(timestamp)) / 1000;
  const [unit, unitSeconds] = SECONDS_BY_UNIT.find(([, length]) => seconds >= length) ?? [];
  return unit && unitSeconds ? `${formatQuantity(Math.floor(seconds / unitSeconds), unit)} ago` : 'just now';
}

export function getTitle({ id, title }: Item): string {
  return title || id;
}

export function formatRate(ratio: number): string {
  return ratio.toLocaleString('en', { style: 'percent', maximumFractionDigits: Math.abs(ratio) < 0.01 ? 2 : 1 });
}

/** Has no currency symbol, since the service does not know the shop's currency. */
export function formatMoney(amount: number, decimals = Number.isInteger(amount) || amount >= 10_000 ? 0 : 2): string {
  return amount.toLocaleString('en', { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

/** Formats a UTC day, `YYYY-MM-DD`, without its year. */
export function formatDay(day: string): string {
  return new Date(day).toLocaleDateString('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });
}

export function formatDate(timestamp: string): string {
  return new Date(timestamp).toLocaleDateString('en', { dateStyle: 'medium' });
}

/** Formats an amount of money per user. */
export function formatAverage(amount: number): string {
  return formatMoney(amount, 2);
}

/** Formats a difference between two ratios in percentage points. */
export function formatPoints(difference: number): string {
  return `${(difference * 100).toFixed(Math.abs(difference) < 0.01 ? 2 : 1)} points`;
}
