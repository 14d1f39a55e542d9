import pMap from 'p-map';
import type { ActivityChange, WebhookChange } from '../../domain/webhooks.ts';
import { applyNewMerges } from '../new-merges.ts';
import { recordEvents, recordImpressions } from '../record.ts';
import type { Runtime } from '../runtime.ts';
import { eraseCustomer } from './customers.ts';
import { applyOrder, applyRefund } from './orders.ts';
import { applyProduct, applyVariation, hideDeletedProduct } from './products.ts';

const RESOURCE_CONCURRENCY = 8;

function applyResourceChange(runtime: Runtime, change: Exclude<WebhookChange, ActivityChange>): Promise<boolean> {
  switch (change.kind) {
    case 'order':
      return applyOrder(runtime, change);
    case 'refund':
      return applyRefund(runtime, change);
    case 'product':
      return applyProduct(runtime, change);
    case 'variation':
      return applyVariation(runtime, change);
    case 'product-deletion':
      return hideDeletedProduct(runtime, change);
    case 'erasure':
      return eraseCustomer(runtime, change);
  }
}

/** Applies the changes of one delivery, and returns how many were not outdated. It is safe to repeat. */
export async function applyWebhookChanges(runtime: Runtime, changes: WebhookChange[]): Promise<number> {
  const activities = changes.filter((change) => change.kind === 'activity');
  const merges = activities.flatMap((activity) => activity.merges);
  const events = activities.flatMap((activity) => activity.events);
  await applyNewMerges(runtime, merges);
  await recordEvents(runtime, events);
  await recordImpressions(
    runtime,
    activities.flatMap(({ impressions = [] }) => impressions),
  );
  let appliedCount = activities.length;
  const resourceChanges = changes.filter((change) => change.kind !== 'activity');
  const applyInOrder = async (changesOfResource: typeof resourceChanges): Promise<void> => {
    for (const change of changesOfResource) if (await applyResourceChange(runtime, change)) appliedCount++;
  };
  const groups = Map.groupBy(resourceChanges, ({ key }) => key);
  await pMap(groups.values(), applyInOrder, { concurrency: RESOURCE_CONCURRENCY });
  return appliedCount;
}
