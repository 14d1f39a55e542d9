import { parsePairs } from '../../../shared/io/options.ts';

/** Parses the value of an option that holds `name=value` pairs. */
export function readPairs(optionValue: string | boolean | undefined): Map<string, string> {
  return new Map(parsePairs(typeof optionValue === 'string' ? optionValue : '', 'The option'));
}

/** Returns `optionValue` with `changes` applied. An undefined value removes its pair. */
export function updatePairs(
  optionValue: string | boolean | undefined,
  changes: Record<string, string | undefined>,
): string {
  return [...new Map([...readPairs(optionValue), ...Object.entries(changes)])]
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`))
    .join(',');
}
