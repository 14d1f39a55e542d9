import { isDeepStrictEqual } from 'node:util';
import { getServingSettings } from '../../domain/training-settings.ts';
import type { Control, RefreshState } from '../../storage/control.ts';
import { runWithDeadline } from '../../storage/deadline.ts';
import { ModelReplacedError } from '../../storage/errors.ts';
import { ModelReader } from '../../storage/model-reader.ts';
import type { Runtime } from '../runtime.ts';
import { applyChanges } from './changes.ts';
import { refreshContent } from './content.ts';
import { type RefreshedModel, trackPopularity } from './popularity.ts';
import { trackReports } from './reports.ts';

// A refresh needs no lease. Each document that it stores is complete, names the rebuild that it adds to, and never
// replaces a later one. So a repeated or concurrent invocation counts nothing twice, and a rebuild supersedes it.

/** The fraction of the time limit in which partitions are read, which leaves the rest for storing the results. */
const READ_FRACTION = 0.7;

export type RefreshHandler = (event: unknown, context: { getRemainingTimeInMillis(): number }) => Promise<void>;

/** A pinned model is not refreshed, because the data that was rolled back may still be there. */
function getRefreshedModel(runtime: Runtime, { live, pinned, checkedAt }: Control): RefreshedModel | undefined {
  if (!live?.settings || pinned || checkedAt === undefined) return undefined;
  const settings = getServingSettings(runtime.settings, { trainingSettings: live.settings });
  return { version: live.version, checkedAt, settings, reader: new ModelReader(runtime.modelRows, live) };
}

/** Points the control row at the stored documents, which also completes a refresh that died before this step. */
async function announceRefresh(runtime: Runtime, { version }: RefreshedModel, catalogSequence: number): Promise<void> {
  const { popularityRefreshStore, contentRefreshStore } = runtime;
  const [popularity, content] = await Promise.all([
    popularityRefreshStore.readIfIntact(),
    contentRefreshStore.readIfIntact(),
  ]);
  const contentAt = content?.version === version ? contentRefreshStore.getCachedTime() : 0;
  const refresh: RefreshState = { version, popularityAt: popularity?.endTime ?? 0, contentAt, catalogSequence };
  await runtime.control.update((control) =>
    control.live?.version !== version || control.pinned || isDeepStrictEqual(control.refresh, refresh)
      ? control
      : { ...control, refresh },
  );
}

async function refresh(runtime: Runtime, timeLimitMs: number): Promise<void> {
  // Taken before the control row is read, so that a refresh of an older model has an earlier time.
  const endTime = Date.now();
  const control = await runtime.control.readOrRecover();
  const model = getRefreshedModel(runtime, control);
  const trackers = await Promise.all([
    trackReports(runtime, control, endTime),
    model && trackPopularity(runtime, model, endTime),
  ]);
  const dueTrackers = trackers
    .filter((tracker) => tracker !== undefined)
    .filter(({ cursorTime }) => cursorTime < endTime);
  await applyChanges(runtime, dueTrackers, { endTime, readDeadline: endTime + READ_FRACTION * timeLimitMs });
  if (!model) return;
  const catalogSequence = await runtime.catalog.readLastSequence();
  if (control.refresh?.version !== model.version || control.refresh.catalogSequence !== catalogSequence)
    await refreshContent(runtime, model, endTime);
  await announceRefresh(runtime, model, catalogSequence);
}

/** Adds the changes since the last rebuild to the reports, trending, popularity windows and content neighbors. */
export function createRefreshHandler(runtime: Runtime): RefreshHandler {
  return (_event, context) =>
    runWithDeadline(Number.POSITIVE_INFINITY, () => refresh(runtime, context.getRemainingTimeInMillis())).catch(
      (error) => {
        if (!(error instanceof ModelReplacedError)) throw error;
      },
    );
}
