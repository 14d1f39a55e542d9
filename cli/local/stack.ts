import { once } from 'node:events';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { createApp } from '../../shared/api/app.ts';
import { PERSONALIZE_ROUTES } from '../../shared/api/personalize/index.ts';
import { ROUTES } from '../../shared/api/routes/index.ts';
import { REFRESH_TIMEOUT_MS } from '../../shared/deployment/contract.ts';
import { ABANDONED, abandon } from '../../shared/services/rebuild/lease.ts';
import { createRefreshHandler } from '../../shared/services/refresh/handler.ts';
import { createRuntime, type Runtime } from '../../shared/services/runtime.ts';
import { describeError } from '../../shared/services/telemetry.ts';
import { createTables } from '../../shared/storage/create-tables.ts';
import { runWithoutDeadline } from '../../shared/storage/deadline.ts';
import { createLocalDeployment, type LocalConfig } from './deployment.ts';
import { createLocalGateway } from './gateway.ts';
import type { Responder } from './server.ts';
import { createLocalWebhookRoutes } from './webhooks.ts';

/** Only this process rebuilds, so a lease that is there when it is not rebuilding belongs to a run that died. */
async function releaseLease({ control }: Runtime): Promise<void> {
  await control.update((current) => abandon(current, current.lease?.version, ABANDONED));
}

/** Runs one refresh at a time, each `intervalMs` after the end of the last. */
async function runRefreshes(runtime: Runtime, intervalMs: number): Promise<never> {
  const refresh = createRefreshHandler(runtime);
  for (;;) {
    await sleep(intervalMs);
    await refresh({}, { getRemainingTimeInMillis: () => REFRESH_TIMEOUT_MS }).catch((error) =>
      runtime.telemetry.log('ERROR', 'The refresh failed', describeError(error)),
    );
  }
}

/** Starts the app and the schedules on the database at `config.endpoint`. */
export async function startStack(
  config: LocalConfig,
  { rebuildMs, refreshMs }: { rebuildMs: number; refreshMs: number },
): Promise<{ api: Responder; runtime: Runtime }> {
  let running = false;
  let pending = false;
  async function runPendingRebuilds(): Promise<void> {
    running = true;
    while (pending) {
      pending = false;
      const thread = new Worker(createRequire(import.meta.url).resolve('#rebuild-thread'), { workerData: config });
      // The run has logged its own failure, and `status` shows it.
      await once(thread, 'exit').catch(() => undefined);
      await releaseLease(runtime);
      runtime.currentModel.expire();
    }
    running = false;
  }
  async function launchRebuild(): Promise<void> {
    pending = true;
    if (!running) void runWithoutDeadline(runPendingRebuilds);
  }

  const runtime = createRuntime({ ...createLocalDeployment(config), launchRebuild });
  await createTables(runtime.connection, runtime.tables);
  const { lease, requestedAt } = await runtime.control.readOrRecover();
  // A requested rebuild that was interrupted is requested again.
  if (lease?.requested) await runtime.control.update((current) => ({ ...current, requestedAt: Date.now() }));
  await releaseLease(runtime);
  if (lease || requestedAt) await launchRebuild();
  setInterval(launchRebuild, rebuildMs);
  void runRefreshes(runtime, refreshMs);
  return {
    api: createLocalGateway(createApp(runtime, { ...ROUTES, ...PERSONALIZE_ROUTES, ...createLocalWebhookRoutes() })),
    runtime,
  };
}
