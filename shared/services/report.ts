import { quote } from '../domain/errors.ts';
import type { ExperimentReport, PlacementReport } from '../domain/reports/responses.ts';
import { buildExperimentReport } from '../evaluation/online/experiment-report.ts';
import { createRunOutcomes } from '../evaluation/online/outcomes.ts';
import { buildPlacementReport, type DayRange } from '../evaluation/online/placement-report.ts';
import { NotFoundError } from './errors.ts';
import { readCurrentReports } from './refresh/current-reports.ts';
import type { Runtime } from './runtime.ts';

function formatUpdateTime(reports: { computedAt: number } | undefined): string | null {
  return reports ? new Date(reports.computedAt).toISOString() : null;
}

/** Reports the days in `range`, as of the last rebuild or refresh. */
export async function readPlacementReport(runtime: Runtime, range: DayRange): Promise<PlacementReport> {
  const [snapshot, { placements }] = await Promise.all([readCurrentReports(runtime), runtime.placements.read()]);
  return {
    ...buildPlacementReport(snapshot?.days ?? new Map(), placements.keys(), range),
    attributionWindowDays: snapshot?.attributionWindowDays ?? runtime.settings.attributionWindowDays,
    updatedAt: formatUpdateTime(snapshot),
  };
}

/** Reports the run `runKey` of `experiment`, or its latest run, as of the last rebuild or refresh. */
export async function readExperimentReport(
  runtime: Runtime,
  experiment: string,
  runKey?: string,
): Promise<ExperimentReport> {
  const [snapshot, { experimentRuns }] = await Promise.all([readCurrentReports(runtime), runtime.placements.read()]);
  const runs = experimentRuns.filter((candidate) => candidate.experiment === experiment).reverse();
  if (runs.length === 0) {
    throw new NotFoundError(
      `experiment ${quote(experiment)} does not exist: GET /v1/placements lists them`,
      'experiment',
    );
  }
  const run = runs.find((candidate) => candidate.run === (runKey ?? candidate.run));
  if (!run) throw new NotFoundError(`run ${quote(runKey)} is not a run of experiment ${quote(experiment)}`, 'run');
  return {
    ...buildExperimentReport(run, snapshot?.runs.get(run.run) ?? createRunOutcomes()),
    runs: runs.map((candidate) => candidate.run),
    updatedAt: formatUpdateTime(snapshot),
  };
}
