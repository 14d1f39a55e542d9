import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { ApiError } from '../../../shared/client/errors.ts';
import type { Placement } from '../../../shared/domain/placements/placement.ts';
import type { ExperimentReport } from '../../../shared/domain/reports/responses.ts';
import { api } from '../../api.ts';
import { Card, Heading } from '../../components/card.tsx';
import { Select } from '../../components/controls.tsx';
import { ConfirmDialog } from '../../components/dialog.tsx';
import { ErrorAlert, QueryView } from '../../components/states.tsx';
import {
  formatAverage,
  formatCount,
  formatDate,
  formatMoney,
  formatPercent,
  formatPoints,
  formatQuantity,
  formatRate,
} from '../../format.ts';
import { useMutation } from '../../hooks.ts';
import { buildLink, setQueryParameters } from '../../route.ts';
import { describeVariant } from '../placements/definition.ts';
import { Freshness } from './freshness.tsx';
import { type Estimate, IntervalPlot } from './intervals.tsx';
import { useReportQuery } from './report-query.ts';

export function getVerdict({ status, winner, endedAt }: ExperimentReport): { title: string; severity: string } {
  if (status === 'sample-ratio-mismatch')
    return { title: 'The split is off: do not trust these results', severity: 'error' };
  if (winner !== null) return { title: `“${winner}” wins`, severity: 'success' };
  return { title: endedAt ? 'Ended without a winner' : 'No winner yet', severity: 'busy' };
}

type TestedMetric = 'conversionRate' | 'cappedRevenuePerUser';

/** Returns each variant's difference from the baseline in `metric`. */
export function getLifts({ variants }: ExperimentReport, metric: TestedMetric): Estimate[] {
  return variants.flatMap(({ id, lift }) =>
    lift ? { label: id, value: lift[metric].difference, interval: lift[metric].interval } : [],
  );
}

interface ExperimentProps {
  report: ExperimentReport;
  /** Present while the report's run is the placement's active one. */
  placement?: Placement;
}

function Verdict({ report, placement, reload }: ExperimentProps & { reload(): void }): JSX.Element {
  const { winner, summary } = report;
  const { title, severity } = getVerdict(report);
  const { pending, error, mutate } = useMutation(reload);
  // Captured when the dialog opens, so that a reload cannot change what the user confirms.
  const [request, setRequest] = useState<{ placement: string; variant: string; revision?: number }>();
  const [adoptedVariant, setAdoptedVariant] = useState<string>();
  const conflictError = {
    message: 'Someone else changed this placement meanwhile, so nothing was adopted. These are the current results.',
  };
  return (
    <Card title="Verdict" class={`verdict ${severity}`}>
      <p class="headline">
        <strong>{title}</strong>
      </p>
      <p>{summary}</p>
      <ErrorAlert error={error instanceof ApiError && error.status === 409 ? conflictError : error} />
      {adoptedVariant && (
        <p class="notice success" role="status">
          Adopted. Every shopper now gets {adoptedVariant}, and the experiment has ended.
        </p>
      )}
      {placement && winner !== null && !adoptedVariant && (
        <div class="actions">
          <button
            type="button"
            class="primary"
            aria-disabled={pending}
            onClick={() => setRequest({ placement: placement.id, variant: winner, revision: placement.revision })}
          >
            Adopt the winner
          </button>
        </div>
      )}
      {request && (
        <ConfirmDialog
          title={`Adopt ${request.variant}?`}
          actions={{
            'Adopt and end the experiment': () =>
              mutate(() => api.adoptVariant(request).then(() => setAdoptedVariant(request.variant))),
          }}
          onClose={() => setRequest(undefined)}
        >
          Every shopper gets this variant in {request.placement} within 5 seconds. These results are kept.
        </ConfirmDialog>
      )}
    </Card>
  );
}

function VariantTable({ report: { variants, crossoverUsers, note }, placement }: ExperimentProps): JSX.Element {
  const userCount = variants.reduce((sum, { users }) => sum + users, 0);
  return (
    <Card title="Variants">
      <div class="scroll-container">
        <table class="data-table">
          <thead>
            <tr>
              {['Variant', 'Shoppers', 'Share', 'Planned share', 'Buyers', 'All their revenue'].map((heading) => (
                <th key={heading}>{heading}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {variants.map(({ id, users, expectedShare, buyers, revenue }) => (
              <tr key={id}>
                <th scope="row">
                  {id}
                  {placement?.experiment && (
                    <p class="hint">
                      {describeVariant(
                        placement,
                        placement.experiment.variants.findIndex((variant) => variant.id === id),
                      )}
                    </p>
                  )}
                </th>
                <td>{formatCount(users)}</td>
                <td>{userCount ? formatPercent(users / userCount) : '–'}</td>
                <td>{formatPercent(expectedShare)}</td>
                <td>{formatCount(buyers)}</td>
                <td>{formatMoney(revenue)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p class="hint">
        {note}{' '}
        {crossoverUsers > 0 &&
          `${formatQuantity(crossoverUsers, 'shopper')} saw more than one variant. Each counts in their first.`}
      </p>
    </Card>
  );
}

interface ComparisonProps {
  report: ExperimentReport;
  metric: TestedMetric;
  title: string;
  hint: string;
  format(value: number): string;
  formatLift(value: number): string;
}

function Comparison({ report, metric, title, hint, format, formatLift }: ComparisonProps): JSX.Element {
  const { variants, baseline } = report;
  const estimates = variants.map((variant) => ({
    label: variant.id,
    value: variant[metric],
    interval: variant[`${metric}Interval`],
  }));
  return (
    <Card title={title} hint={hint}>
      <IntervalPlot estimates={estimates} format={format} />
      <h3>Lift over {baseline}</h3>
      <IntervalPlot estimates={getLifts(report, metric)} format={formatLift} isDifference />
      <p class="hint">
        The true value is very likely within the bar. A bar that crosses the middle line could be chance.
      </p>
    </Card>
  );
}

export function ExperimentView({ id, run }: { id: string; run?: string }): JSX.Element {
  const query = useReportQuery(
    () => Promise.all([api.experimentReport({ experiment: id, run }), api.getPlacements()]),
    [run],
  );
  return (
    <QueryView query={query}>
      {([report, { placements, experimentRuns }]) => {
        const placement = placements.find(({ experiment }) => experiment?.run === report.run);
        const runs = experimentRuns.filter(({ experiment }) => experiment === id).reverse();
        const runChoices = Object.fromEntries(
          runs.map((entry, index) => [entry.run, `${runs.length - index}: from ${formatDate(entry.startedAt)}`]),
        );
        const capHint =
          report.revenueCap === null ? '' : `. No shopper counts for more than ${formatMoney(report.revenueCap)}`;
        return (
          <>
            <div class="page-header">
              <Heading title={id}>
                An experiment on <a href={buildLink('placements', { id: report.placement })}>{report.placement}</a>.{' '}
                {report.endedAt
                  ? `Ran from ${formatDate(report.startedAt)} to ${formatDate(report.endedAt)}.`
                  : `Running since ${formatDate(report.startedAt)}.`}
              </Heading>
              {runs.length > 1 && (
                <Select
                  label="Run"
                  class="inline"
                  choices={runChoices}
                  value={report.run}
                  onChange={(value) => setQueryParameters({ run: value })}
                />
              )}
              <Freshness updatedAt={report.updatedAt} />
            </div>
            <Verdict report={report} placement={placement} reload={query.reload} />
            {report.variants.some(({ users }) => users > 0) && (
              <div class="columns two">
                <Comparison
                  report={report}
                  metric="cappedRevenuePerUser"
                  title="Revenue per shopper"
                  hint={`All that they bought, clicked or not${capHint}`}
                  format={formatAverage}
                  formatLift={formatAverage}
                />
                <Comparison
                  report={report}
                  metric="conversionRate"
                  title="Shoppers who bought"
                  hint="Of those who saw the list, whether or not they clicked"
                  format={formatRate}
                  formatLift={formatPoints}
                />
              </div>
            )}
            <VariantTable report={report} placement={placement} />
          </>
        );
      }}
    </QueryView>
  );
}
