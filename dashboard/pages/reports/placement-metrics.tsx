import type { JSX } from 'preact';
import { DAY_MS } from '../../../shared/domain/limits.ts';
import type { PlacementReport } from '../../../shared/domain/reports/responses.ts';
import { Chart } from '../../components/chart.tsx';
import { Metrics } from '../../components/metrics.tsx';
import { formatCount, formatDay, formatMoney, formatQuantity, formatRate } from '../../format.ts';
import { toDay } from './report-query.ts';

export type Totals = Omit<PlacementReport['totals'], 'days'>;

/** The number of `--series-N` colors. */
const MAX_SERIES_COUNT = 6;

/** `denominator` is the count without which a rate is undefined. */
export const METRICS = {
  revenue: { name: 'Attributed revenue', format: formatMoney, denominator: undefined },
  orders: { name: 'Orders', format: formatCount, denominator: undefined },
  impressions: { name: 'Lists shown', format: formatCount, denominator: undefined },
  clicks: { name: 'Clicks', format: formatCount, denominator: undefined },
  clickThroughRate: { name: 'Click-through', format: formatRate, denominator: 'impressions' },
  conversionRate: { name: 'Conversion', format: formatRate, denominator: 'clicks' },
} as const;

export function formatMetric(totals: Totals, metric: keyof Totals): string {
  const { format, denominator } = METRICS[metric];
  return denominator && totals[denominator] === 0 ? '–' : format(totals[metric]);
}

export function HeadlineMetrics({ totals }: { totals: Totals }): JSX.Element {
  const hints: [keyof Totals, string][] = [
    ['revenue', 'Bought after a click. Not lift'],
    ['orders', 'With a clicked product'],
    ['clickThroughRate', `${formatQuantity(totals.clicks, 'click')} on ${formatQuantity(totals.impressions, 'list')}`],
    ['conversionRate', 'Orders per click'],
  ];
  const metrics = hints.map(([metric, hint]) => ({
    name: METRICS[metric].name,
    value: formatMetric(totals, metric),
    hint,
  }));
  return <Metrics label="Results" metrics={metrics} />;
}

/** Charts `metric` from the first to the last day with traffic. Past `MAX_SERIES_COUNT` placements, the last series is the total of the rest, or of all for a rate. */
export function DailyChart({
  report,
  metric,
}: {
  report: Pick<PlacementReport, 'placements' | 'totals'>;
  metric: keyof Totals;
}): JSX.Element {
  const { placements, totals } = report;
  const { name, format, denominator } = METRICS[metric];
  const [start, end] = [totals.days[0], totals.days.at(-1)].map((entry) => Date.parse(entry?.day ?? ''));
  const days = Array.from({ length: (end - start) / DAY_MS + 1 }, (_, index) => toDay(start + index * DAY_MS));
  const getValues = (entries: typeof totals.days): (number | null)[] => {
    const entryByDay = new Map(entries.map((entry) => [entry.day, entry]));
    return days.map((day) =>
      denominator && !entryByDay.get(day)?.[denominator] ? null : (entryByDay.get(day)?.[metric] ?? 0),
    );
  };
  const series = placements
    .slice(0, MAX_SERIES_COUNT)
    .map(({ id, days: entries }, index) => ({ label: id, color: `--series-${index}`, values: getValues(entries) }));
  if (placements.length > MAX_SERIES_COUNT) {
    const values = getValues(totals.days).map((total, index) =>
      denominator ? total : series.reduce((rest, other) => rest - Number(other.values[index]), Number(total)),
    );
    series.push({ label: denominator ? 'All placements' : 'The others', color: '--baseline', values });
  }
  const summaries = placements
    .slice(0, MAX_SERIES_COUNT)
    .map((placement) => `${placement.id}: ${formatMetric(placement, metric)}`);
  return (
    <Chart
      description={[`${name} by day`, ...summaries].join('. ')}
      spec={{ kind: denominator ? 'lines' : 'stacked-bars', labels: days.map(formatDay), series, formatValue: format }}
    />
  );
}
