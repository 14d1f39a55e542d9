/** Splits [0, `length`) into at most `count` consecutive ranges, none of which is empty. */
export function splitRange(length: number, count: number): { start: number; end: number }[] {
  const size = Math.ceil(length / count);
  return Array.from({ length: length && Math.ceil(length / size) }, (_, index) => ({
    start: index * size,
    end: Math.min(length, (index + 1) * size),
  }));
}
