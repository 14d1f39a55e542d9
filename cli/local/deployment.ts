import type { Settings } from '../../shared/domain/settings.ts';
import type { Deployment } from '../../shared/services/runtime.ts';
import { connect } from '../../shared/storage/table.ts';

export interface LocalConfig {
  endpoint: string;
  settings: Settings;
}

/** Sets every SDK option explicitly, so that the machine's AWS configuration has no effect. */
export function createLocalDeployment({ endpoint, settings }: LocalConfig): Deployment {
  return {
    settings,
    tables: { ratings: 'Ratings', similarities: 'Similarities', catalog: 'Catalog' },
    // dynalite shares a core with the rebuild, so one call can exceed a request's attempt timeout.
    connection: connect('rebuild', {
      endpoint,
      region: 'local',
      credentials: { accessKeyId: 'local', secretAccessKey: 'local' },
      defaultsMode: 'standard',
      useFipsEndpoint: false,
      useDualstackEndpoint: false,
    }),
    telemetry: {
      log(level, message, fields) {
        if (level === 'ERROR') process.stderr.write(`${message}: ${fields?.error}\n`);
      },
      putMetric: () => undefined,
    },
  };
}
