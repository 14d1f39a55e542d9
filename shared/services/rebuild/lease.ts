import { type Control, type Lease, type PublishedModel, type Run, SLOTS } from '../../storage/control.ts';
import { LeaseLostError } from '../../storage/errors.ts';

// Each lease transition is a pure function of the control row.

export const ABANDONED = 'A rebuild stopped without finishing: it ran out of time or memory, or was killed';

export function isLeaseHeld(lease: Lease | undefined, now: number): boolean {
  return lease !== undefined && lease.expiresAt > now;
}

function grantLease(
  control: Control,
  fields: Omit<Lease, 'version' | 'slot' | 'requested'>,
  requested: boolean,
): Control {
  const version = control.lastVersion + 1;
  const { live, previous } = control;
  const freeSlots = SLOTS.filter((slot) => slot !== live?.slot && slot !== previous?.slot);
  const lease = { ...fields, version, slot: freeSlots[0], requested: requested || control.requestedAt !== undefined };
  return { ...control, lastVersion: version, lease, requestedAt: undefined };
}

/** Changes nothing while another run holds the lease, or for a scheduled run while the model is pinned. */
export function acquireLease(control: Control, holder: string, expiresAt: number): Control {
  const { lease, pinned, requestedAt } = control;
  const now = Date.now();
  if (isLeaseHeld(lease, now) && lease?.holder !== holder) return control;
  const requested = requestedAt !== undefined || lease?.requested === true;
  if (pinned && !requested) return control;
  const granted = grantLease(control, { holder, expiresAt, startedAt: now }, requested);
  return lease ? { ...granted, lastError: ABANDONED } : granted;
}

function requireLease({ lease }: Control, run: Run): Lease {
  if (lease?.version !== run.version || !isLeaseHeld(lease, Date.now())) {
    throw new LeaseLostError(
      `The lease for model version ${run.version} expired, or was revoked by a rollback or another rebuild`,
    );
  }
  return lease;
}

export function renewLease(control: Control, run: Run, change: Partial<Omit<Lease, keyof Run>>): Control {
  return { ...control, lease: { ...requireLease(control, run), ...change } };
}

/** The state machine scans again, so it takes a new version: rows from the two scans must not mix. */
export function transferLease(control: Control, run: Run, expiresAt: number): Control {
  const { holder, requested } = requireLease(control, run);
  return grantLease(control, { holder, expiresAt, startedAt: Date.now() }, requested);
}

function releaseLease(control: Control): Control {
  // A rebuild requested during the run could not start until now, so its start timeout begins now.
  return { ...control, lease: undefined, requestedAt: control.requestedAt && Date.now() };
}

/** Switches the pointer to the model or, with none, records that the live one is up to date. */
export function publishModel(control: Control, run: Run, model: PublishedModel | undefined): Control {
  // A retry of a step whose response was lost.
  if (control.live?.version === run.version || (!model && control.checkedAt === run.startedAt)) return control;
  requireLease(control, run);
  const checked = { ...releaseLease(control), checkedAt: run.startedAt, lastError: undefined };
  return model ? { ...checked, live: model, previous: control.live, pinned: undefined } : checked;
}

export function abandon(control: Control, version: number | undefined, reason: string): Control {
  if (!control.lease || control.lease.version !== version) return control;
  return { ...releaseLease(control), lastError: reason.slice(0, 500) };
}
