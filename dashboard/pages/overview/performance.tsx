import type { JSX } from 'preact';
import { api } from '../../api.ts';
import { Card } from '../../components/card.tsx';
import { QueryView } from '../../components/states.tsx';
import { buildLink } from '../../route.ts';
import { RunningExperiment } from '../reports/experiments.tsx';
import { DailyChart, HeadlineMetrics } from '../reports/placement-metrics.tsx';
import { DEFAULT_DAY_COUNT, getRecentRange, useReportQuery } from '../reports/report-query.ts';

/** The recent results of all placements, and the verdicts of running experiments. */
export function Performance(): JSX.Element {
  const query = useReportQuery(
    () => Promise.all([api.placementReport(getRecentRange(DEFAULT_DAY_COUNT)), api.getPlacements()]),
    [],
  );
  return (
    <QueryView query={query}>
      {([report, { placements }]) => {
        const experimentIds = placements.flatMap(({ experiment }) => experiment?.id ?? []);
        if (report.totals.days.length === 0) {
          return (
            <Card title="Revenue" hint={`No list was reported as shown in the last ${DEFAULT_DAY_COUNT} days`}>
              <p>
                Once your site shows a <a href={buildLink('placements')}>placement</a> and reports its impressions and
                clicks, its revenue appears here.
              </p>
            </Card>
          );
        }
        return (
          <>
            <HeadlineMetrics totals={report.totals} />
            <div class="columns two">
              <Card
                title="Attributed revenue by day"
                hint={`The last ${DEFAULT_DAY_COUNT} days`}
                aside={
                  <a class="button" href={buildLink('reports')}>
                    Full report
                  </a>
                }
              >
                <DailyChart report={report} metric="revenue" />
              </Card>
              <Card title="Lift" hint="What a list adds, as measured by an experiment">
                {experimentIds.map((id) => (
                  <RunningExperiment key={id} id={id} />
                ))}
                {experimentIds.length === 0 && (
                  <p>
                    No experiment is running. Set one up in a <a href={buildLink('placements')}>placement</a>, or read{' '}
                    <a href={buildLink('experiments')}>earlier results</a>.
                  </p>
                )}
              </Card>
            </div>
          </>
        );
      }}
    </QueryView>
  );
}
