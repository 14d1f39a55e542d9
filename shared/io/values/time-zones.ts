import { InputError, quote } from '../../domain/errors.ts';

/** Ruby on Rails zone names, which Square writes, where they are not the city of an IANA zone. */
const ZONE_ALIASES = new Map(
  Object.entries({
    'Eastern Time (US & Canada)': 'America/New_York',
    'Central Time (US & Canada)': 'America/Chicago',
    'Mountain Time (US & Canada)': 'America/Denver',
    'Pacific Time (US & Canada)': 'America/Los_Angeles',
    'Atlantic Time (Canada)': 'America/Halifax',
    'Indiana (East)': 'America/Indiana/Indianapolis',
    Alaska: 'America/Juneau',
    Arizona: 'America/Phoenix',
    Hawaii: 'Pacific/Honolulu',
    Newfoundland: 'America/St_Johns',
    Saskatchewan: 'America/Regina',
    Edinburgh: 'Europe/London',
    Canberra: 'Australia/Sydney',
    Osaka: 'Asia/Tokyo',
    Sapporo: 'Asia/Tokyo',
  }),
);

function findZone(name: string): string {
  const city = `/${name.replaceAll(' ', '_')}`;
  const zone = Intl.supportedValuesOf('timeZone').find((id) => id.endsWith(city));
  if (zone) ZONE_ALIASES.set(name, zone);
  return zone ?? name;
}

/** Converts a local time, given as if it were UTC, to epoch milliseconds. */
export function convertWallTime(wallTimeMs: number, zoneName: string): number {
  try {
    const wallTime = Temporal.Instant.fromEpochMilliseconds(wallTimeMs).toZonedDateTimeISO('UTC').toPlainDateTime();
    return wallTime.toZonedDateTime(ZONE_ALIASES.get(zoneName) ?? findZone(zoneName)).epochMilliseconds;
  } catch {
    throw new InputError(`zone must be a time zone such as Europe/Paris, not ${quote(zoneName)}`, 'zone');
  }
}
