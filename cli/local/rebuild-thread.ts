import { randomUUID } from 'node:crypto';
import { totalmem } from 'node:os';
import { workerData } from 'node:worker_threads';
import { DAY_MS } from '../../shared/domain/limits.ts';
import { hashBundle } from '../../shared/services/rebuild/fingerprint.ts';
import { createRebuildHandler } from '../../shared/services/rebuild/handler.ts';
import { createRuntime } from '../../shared/services/runtime.ts';
import { createLocalDeployment } from './deployment.ts';

// One invocation of the rebuild function, on a thread of its own so that requests are served meanwhile.

const deployment = createLocalDeployment(workerData);
const context = {
  awsRequestId: randomUUID(),
  memoryLimitInMB: String(totalmem() / 2 ** 20),
  getRemainingTimeInMillis: () => DAY_MS,
};
const handler = createRebuildHandler(createRuntime(deployment), hashBundle(import.meta.filename));
await handler({}, context).finally(() => deployment.connection.destroy());
