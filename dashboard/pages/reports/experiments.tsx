import type { JSX } from 'preact';
import { api } from '../../api.ts';
import { Heading } from '../../components/card.tsx';
import { EmptyState, QueryView } from '../../components/states.tsx';
import { formatAverage, formatDate } from '../../format.ts';
import { useQuery } from '../../hooks.ts';
import { buildLink, type Route } from '../../route.ts';
import { ExperimentView, getLifts, getVerdict } from './experiment.tsx';
import { IntervalPlot } from './intervals.tsx';
import { useReportQuery } from './report-query.ts';

/** Links to a running experiment, and shows its verdict. */
export function RunningExperiment({ id }: { id: string }): JSX.Element {
  const query = useReportQuery(() => api.experimentReport({ experiment: id }), [id]);
  return (
    <QueryView query={query}>
      {(report) => {
        const { title, severity } = getVerdict(report);
        return (
          <a class="card link-card" href={buildLink('experiments', { id })}>
            <h2>{id}</h2>
            <p class="labels">
              <span class={`tag ${severity}`}>{title}</span>
              <span class="hint">Running on {report.placement}</span>
            </p>
            <p class="hint">{report.summary}</p>
            {report.status !== 'sample-ratio-mismatch' && (
              <IntervalPlot
                estimates={getLifts(report, 'cappedRevenuePerUser').map((lift) => ({
                  ...lift,
                  label: `${lift.label}: lift in revenue per shopper`,
                }))}
                format={formatAverage}
                isDifference
              />
            )}
          </a>
        );
      }}
    </QueryView>
  );
}

function ExperimentList(): JSX.Element {
  const query = useQuery(async () => {
    const { experimentRuns } = await api.getPlacements();
    const latestRuns = [...new Map(experimentRuns.map((run) => [run.experiment, run])).values()].reverse();
    return latestRuns.sort((first, second) => Number(Boolean(first.endedAt)) - Number(Boolean(second.endedAt)));
  }, []);
  return (
    <>
      <Heading title="Experiments">
        They measure lift: how much more one version of a list earns than another. Set one up in a{' '}
        <a href={buildLink('placements')}>placement</a>.
      </Heading>
      <QueryView query={query}>
        {(runs) =>
          runs.length === 0 ? (
            <EmptyState title="No experiments yet" />
          ) : (
            <div class="columns two">
              {runs.map(({ experiment, placement, endedAt }) =>
                endedAt ? (
                  <a key={experiment} class="card link-card" href={buildLink('experiments', { id: experiment })}>
                    <h2>{experiment}</h2>
                    <p class="hint">
                      On {placement}. Ended {formatDate(endedAt)}.
                    </p>
                  </a>
                ) : (
                  <RunningExperiment key={experiment} id={experiment} />
                ),
              )}
            </div>
          )
        }
      </QueryView>
    </>
  );
}

export function Experiments({ query }: Pick<Route, 'query'>): JSX.Element {
  const id = query.get('id');
  return id ? <ExperimentView key={id} id={id} run={query.get('run') ?? undefined} /> : <ExperimentList />;
}
