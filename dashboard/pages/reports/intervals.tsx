import type { JSX } from 'preact';

export interface Estimate {
  label: string;
  value: number;
  /** Null while the data does not bound the value. */
  interval: { low: number; high: number } | null;
}

interface IntervalPlotProps {
  estimates: Estimate[];
  /** Marks zero, and colors an interval that excludes it. */
  isDifference?: boolean;
  format(value: number): string;
}

/** Plots each estimate as a point within its interval, on a common scale that includes zero. */
export function IntervalPlot({ estimates, isDifference = false, format }: IntervalPlotProps): JSX.Element {
  const values = estimates.flatMap(({ value, interval }) => [value, interval?.low ?? 0, interval?.high ?? 0]);
  const max = 1.05 * Math.max(...values.map(Math.abs)) || 1;
  const min = isDifference ? -max : Math.min(0, ...values);
  const toOffset = (value: number): string => `${(100 * (value - min)) / (max - min)}%`;
  const formatValue = (value: number): string => (isDifference && value > 0 ? '+' : '') + format(value);
  return (
    <ul class={isDifference ? 'intervals difference' : 'intervals'}>
      {estimates.map(({ label, value, interval }) => {
        const { low, high } = interval ?? { low: min, high: max };
        return (
          <li key={label} class={isDifference && low > 0 ? 'success' : isDifference && high < 0 ? 'error' : 'busy'}>
            <p>
              <span>{label}</span>
              <strong>{formatValue(value)}</strong>
              <span class="hint">
                {interval ? `${formatValue(low)} to ${formatValue(high)}` : 'too early for a range'}
              </span>
            </p>
            <div style={{ '--low': toOffset(low), '--high': toOffset(high), '--value': toOffset(value) }}>
              <i />
            </div>
          </li>
        );
      })}
    </ul>
  );
}
