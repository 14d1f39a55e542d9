import { DAY_MS } from '../../../shared/domain/limits.ts';
import { type QueryState, usePolling, useQuery } from '../../hooks.ts';
import { useService } from '../../service.ts';

export const DEFAULT_DAY_COUNT = 30;

/** Formats `time` as a UTC day, `YYYY-MM-DD`. */
export function toDay(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** Returns the `dayCount` UTC days that end with today. */
export function getRecentRange(dayCount: number): { from: string; to: string } {
  return { from: toDay(Date.now() - (dayCount - 1) * DAY_MS), to: toDay(Date.now()) };
}

/** `useQuery` that also reloads after each rebuild, including one that keeps the model. */
export function useReportQuery<Value>(load: () => Promise<Value>, dependencies: unknown[]): QueryState<Value> {
  const { host, status } = useService();
  const query = useQuery(load, [status.model?.checkedAt, status.rebuilding, ...dependencies]);
  // The demo storefront starts a rebuild within seconds of each click.
  usePolling(query, host.demo && !query.error ? 4000 : undefined);
  return query;
}
