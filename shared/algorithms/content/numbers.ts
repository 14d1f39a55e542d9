const DECIMAL = /^-?(0|[1-9]\d{0,8})(\.\d+)?$/;
/** Bin widths, in standard deviations of the attribute. */
const WIDTHS = [0.25, 1];

/** Returns `value` as a number if it is a quantity. Long digit strings and those with leading zeros are codes. */
export function parseQuantity(value: string | number | boolean): number | undefined {
  return DECIMAL.test(String(value)) || (typeof value === 'number' && !Number.isInteger(value))
    ? Number(value)
    : undefined;
}

/**
 * Soft binning of one numeric attribute at a fine and a coarse width. The scale is asinh, which is logarithmic for
 * prices and nearly linear over a range of years.
 */
export class SoftBinner {
  private count = 0;
  private mean = 0;
  private sumOfSquares = 0;

  /** Updates the mean and variance by Welford's algorithm. */
  observe(value: number): void {
    const delta = Math.asinh(value) - this.mean;
    this.mean += delta / ++this.count;
    this.sumOfSquares += delta * (Math.asinh(value) - this.mean);
  }

  /** Interpolates `value` between the two nearest bins of each width, so that close values match across a bin edge. */
  assignBins(value: number, add: (bin: number, weight: number) => void): void {
    const zScore = (Math.asinh(value) - this.mean) / (Math.sqrt(this.sumOfSquares / this.count) || 1);
    WIDTHS.forEach((width, level) => {
      const lower = Math.floor(zScore / width);
      const fraction = zScore / width - lower;
      add(lower * WIDTHS.length + level, Math.sqrt(1 - fraction));
      if (fraction > 0) add((lower + 1) * WIDTHS.length + level, Math.sqrt(fraction));
    });
  }
}
