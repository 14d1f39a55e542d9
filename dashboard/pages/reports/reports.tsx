import type { JSX } from 'preact';
import type { PlacementReport } from '../../../shared/domain/reports/responses.ts';
import { api } from '../../api.ts';
import { Card, Heading } from '../../components/card.tsx';
import { Select } from '../../components/controls.tsx';
import { InputField } from '../../components/fields.tsx';
import { EmptyState, QueryView } from '../../components/states.tsx';
import { formatDay, formatQuantity } from '../../format.ts';
import { buildLink, type Route, setQueryParameters } from '../../route.ts';
import { Freshness } from './freshness.tsx';
import { DailyChart, formatMetric, HeadlineMetrics, METRICS, type Totals } from './placement-metrics.tsx';
import { DEFAULT_DAY_COUNT, getRecentRange, useReportQuery } from './report-query.ts';

const PRESET_DAY_COUNTS = [7, 30, 90];
const COLUMNS = Object.keys(METRICS) as (keyof Totals)[];

function MetricTable({
  heading,
  rows,
}: {
  heading: string;
  rows: (Totals & { label: string; link?: string })[];
}): JSX.Element {
  return (
    <div class="scroll-container">
      <table class="data-table">
        <thead>
          <tr>
            {[heading, ...COLUMNS.map((metric) => METRICS[metric].name)].map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>
              <th scope="row">{row.link ? <a href={row.link}>{row.label}</a> : row.label}</th>
              {COLUMNS.map((metric) => (
                <td key={metric}>{formatMetric(row, metric)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function ReportBody({ report, placementId }: { report: PlacementReport; placementId: string }): JSX.Element {
  const placements = report.placements.filter(({ id }) => !placementId || id === placementId);
  const totals = placementId ? placements[0] : report.totals;
  if (!totals?.days.length) {
    return (
      <EmptyState title="No traffic on these days">
        Figures appear once your site shows a <a href={buildLink('placements')}>placement</a> and reports its
        impressions and clicks.
      </EmptyState>
    );
  }
  const selection = { placements, totals };
  return (
    <div class="stack">
      <HeadlineMetrics totals={totals} />
      {report.unpricedPurchases > 0 && (
        <p class="notice warning">
          Revenue leaves out {formatQuantity(report.unpricedPurchases, 'purchase')} that your site sent without a price.
        </p>
      )}
      <Card
        title="Attributed revenue by day"
        hint={
          <>
            Purchases within {formatQuantity(report.attributionWindowDays, 'day')} of a click on that product, net of
            refunds, in your shop's currency. Some would have happened anyway: only an{' '}
            <a href={buildLink('experiments')}>experiment</a> measures lift.
          </>
        }
      >
        <DailyChart report={selection} metric="revenue" />
      </Card>
      <div class="columns two">
        <Card title="Click-through by day" hint="Clicks per list shown">
          <DailyChart report={selection} metric="clickThroughRate" />
        </Card>
        <Card title="Conversion by day" hint="Orders per click">
          <DailyChart report={selection} metric="conversionRate" />
        </Card>
      </div>
      <Card
        title="By placement"
        hint="An order with products from two placements counts in both rows, and once in the total"
      >
        <MetricTable
          heading="Placement"
          rows={placements.map((row) => ({ ...row, label: row.id, link: buildLink('placements', { id: row.id }) }))}
        />
      </Card>
      <details class="card">
        <summary>
          <h2>By day</h2>
        </summary>
        <MetricTable heading="Day" rows={totals.days.map((row) => ({ ...row, label: formatDay(row.day) })).reverse()} />
      </details>
    </div>
  );
}

export function Reports({ query }: Pick<Route, 'query'>): JSX.Element {
  const defaultRange = getRecentRange(DEFAULT_DAY_COUNT);
  const [from, to] = [query.get('from') ?? defaultRange.from, query.get('to') ?? defaultRange.to];
  const placementId = query.get('placement') ?? '';
  const report = useReportQuery(() => api.placementReport({ from, to }), [from, to]);
  const placementChoices = Object.fromEntries((report.value?.placements ?? []).map(({ id }) => [id, id]));
  // A year has fewer than four digits while it is being typed.
  const setDay = (name: string, day: string): void => void (day >= '1970' && setQueryParameters({ [name]: day }));
  return (
    <>
      <div class="page-header">
        <Heading title="Reports">What each placement earned. Days are in UTC.</Heading>
        {report.value && <Freshness updatedAt={report.value.updatedAt} />}
      </div>
      <div class="toolbar">
        <fieldset class="segments" aria-label="Period">
          {PRESET_DAY_COUNTS.map((dayCount) => {
            const range = getRecentRange(dayCount);
            return (
              <button
                key={dayCount}
                type="button"
                aria-pressed={range.from === from && range.to === to}
                onClick={() => setQueryParameters(range)}
              >
                {dayCount} days
              </button>
            );
          })}
        </fieldset>
        <InputField label="First day" type="date" value={from} max={to} onInput={(day) => setDay('from', day)} />
        <InputField label="Last day" type="date" value={to} min={from} onInput={(day) => setDay('to', day)} />
        <Select
          label="Placement"
          choices={{ '': 'All placements', ...placementChoices }}
          value={placementId}
          onChange={(placement) => setQueryParameters({ placement })}
        />
      </div>
      <QueryView query={report}>{(value) => <ReportBody report={value} placementId={placementId} />}</QueryView>
    </>
  );
}
