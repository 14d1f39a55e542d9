import { METRIC_NAMESPACE, type MetricName, type StateMetric } from '../deployment/contract.ts';

/** Log lines never contain a user id, so an erasure has nothing to remove from them. */
export interface Telemetry {
  log(level: 'INFO' | 'ERROR', message: string, fields?: Record<string, unknown>): void;
  putMetric(metric: MetricName, value: number): void;
}

export function putState(telemetry: Telemetry, metric: StateMetric, holds: boolean): void {
  telemetry.putMetric(metric, 2 * Date.now() + Number(holds));
}

/** Publishes the states that the control row records. */
export function putControlStates(telemetry: Telemetry, control: { lastError?: string; pinned?: boolean }): void {
  putState(telemetry, 'RebuildFailedState', control.lastError !== undefined);
  putState(telemetry, 'ModelPinnedState', control.pinned === true);
}

export function describeError(error: unknown): { error: string; stack?: string } {
  return error instanceof Error
    ? { error: `${error.name}: ${error.message}`, stack: error.stack }
    : { error: String(error) };
}

/** Writes one JSON object per line. Metrics use CloudWatch's embedded format, which needs no call and no permission. */
export function createJsonTelemetry(recommender: string): Telemetry {
  const writeLine = (line: object): boolean => process.stdout.write(`${JSON.stringify(line)}\n`);
  return {
    log: (level, message, fields) => writeLine({ timestamp: new Date().toISOString(), level, message, ...fields }),
    putMetric(metric, value) {
      const directive = { Namespace: METRIC_NAMESPACE, Dimensions: [['Recommender']], Metrics: [{ Name: metric }] };
      const metadata = { Timestamp: Date.now(), CloudWatchMetrics: [directive] };
      writeLine({ _aws: metadata, Recommender: recommender, [metric]: value });
    },
  };
}
