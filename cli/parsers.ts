import { InvalidArgumentError } from 'commander';

/** Parses a flag's argument as a finite number. */
export function parseNumber(text: string): number {
  const value = Number(text);
  if (text.trim() === '' || !Number.isFinite(value)) throw new InvalidArgumentError('Give a number.');
  return value;
}

/** Parses a flag's argument as a positive integer. */
export function parseCount(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 up.');
  return Number(text);
}

/** For a flag that may be repeated. */
export function collectValues(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Creates a parser for a number from `low` to `high`, inclusive. */
export function createRangeParser(low: number, high: number): (text: string) => number {
  return (text) => {
    const value = parseNumber(text);
    if (value < low || value > high) throw new InvalidArgumentError(`Give a number from ${low} to ${high}.`);
    return value;
  };
}

/** Parses a flag's argument as a TCP port. */
export function parsePort(text: string): number {
  return Math.trunc(createRangeParser(0, 65_535)(text));
}
