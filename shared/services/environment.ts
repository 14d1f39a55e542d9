import { resolveSettings } from '../domain/settings.ts';
import type { Workload } from '../storage/retry.ts';
import { connect } from '../storage/table.ts';
import type { Deployment } from './runtime.ts';
import { createJsonTelemetry } from './telemetry.ts';

export function getVariable(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`The environment variable ${name} is not set`);
  return value;
}

/** A deployed function is configured by the variables that the construct sets. */
export function readDeployment(workload: Workload): Deployment {
  return {
    connection: connect(workload),
    tables: {
      ratings: getVariable('RATINGS_TABLE'),
      similarities: getVariable('SIMILARITIES_TABLE'),
      catalog: getVariable('CATALOG_TABLE'),
    },
    settings: resolveSettings(JSON.parse(getVariable('SETTINGS'))),
    telemetry: createJsonTelemetry(getVariable('RECOMMENDER')),
  };
}
