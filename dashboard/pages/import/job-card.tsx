import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { fetchFromHost, postToHost, type Status } from '../../api.ts';
import { Card } from '../../components/card.tsx';
import { ConfirmDialog } from '../../components/dialog.tsx';
import { Progress } from '../../components/progress.tsx';
import { ErrorAlert } from '../../components/states.tsx';
import { formatAge } from '../../format.ts';
import { type QueryState, useMutation, usePolling, useQuery } from '../../hooks.ts';
import { IMPORTS_PATH, type ImportJob, isJobActive } from '../../protocol.ts';
import { buildLink } from '../../route.ts';
import { useService } from '../../service.ts';
import { describeCounts, describeIrreversibleRecords } from './draft.ts';

const POLL_INTERVAL_MS = 250;

const STATE_TAGS: Record<ImportJob['state'], [label: string, className: string]> = {
  queued: ['Waiting', 'busy'],
  checking: ['Checking', 'busy'],
  storing: ['Storing', 'busy'],
  stored: ['Imported', 'success'],
  failed: ['Failed', 'error'],
  interrupted: ['Interrupted', 'error'],
  undoing: ['Undoing', 'busy'],
  undone: ['Undone', ''],
};

/** Loads the import jobs, newest first, and polls while one is active. */
export function useImportJobs(): QueryState<ImportJob[]> {
  const jobs = useQuery(() => fetchFromHost<ImportJob[]>(IMPORTS_PATH), []);
  usePolling(jobs, jobs.error || jobs.value?.some(isJobActive) ? POLL_INTERVAL_MS : undefined);
  return jobs;
}

function describeFailure({ state, counts, firstWriteAt, error }: ImportJob): string | undefined {
  if (state !== 'failed' && state !== 'interrupted') return error;
  const cause = state === 'interrupted' ? 'The server stopped before this finished.' : error;
  let effect = 'Part of the file may be stored. Import it again to finish: no record is stored twice.';
  if (firstWriteAt === undefined) effect = 'Nothing was stored.';
  else if (counts) effect = 'The undo is incomplete: part of the file may still be stored.';
  return [cause, effect].filter(Boolean).join('\n');
}

/** Derived from the current status on each render, so it stays true after a rollback or another rebuild. */
function describeModelState({ state, firstWriteAt = 0, finishedAt = 0 }: ImportJob, status: Status): string {
  const { model, rebuilding, pinned, lastError } = status;
  const builtAt = model ? Date.parse(model.builtAt) : 0;
  const subject = `The live model, version ${model?.version},`;
  if (state === 'undone' && (builtAt < firstWriteAt || builtAt >= finishedAt)) return '';
  if (builtAt >= finishedAt) return `${subject} includes it.`;
  if (rebuilding) return 'A new model is being built.';
  const failure = lastError ? ` The last rebuild failed: ${lastError}` : '';
  if (!model) return `There is no model yet.${failure}`;
  const relation = state === 'undone' ? 'was built before the undo' : 'was built before this import';
  return `${subject} ${pinned ? 'is pinned and ' : ''}${relation}.${failure}`;
}

function UndoButton({ job, onChange }: { job: ImportJob; onChange(): void }): JSX.Element {
  const [isConfirming, setConfirming] = useState(false);
  const { pending, error, mutate } = useMutation(onChange);
  return (
    <>
      <button type="button" aria-disabled={pending} onClick={() => setConfirming(true)}>
        Undo
      </button>
      <ErrorAlert error={error} />
      {isConfirming && (
        <ConfirmDialog
          title={`Undo the import of ${job.fileName}?`}
          actions={{ 'Undo the import': () => mutate(() => postToHost(`${IMPORTS_PATH}/undo`, { id: job.id })) }}
          onClose={() => setConfirming(false)}
        >
          What it added is deleted, and the catalog entries that it changed are restored. Records that were there before
          it stay.{describeIrreversibleRecords(job.counts)}
        </ConfirmDialog>
      )}
    </>
  );
}

export function JobCard({ job, onChange }: { job: ImportJob; onChange(): void }): JSX.Element {
  const { fileName, state, progress, counts, finishedAt, canUndo } = job;
  const { status } = useService();
  const [label, className] = STATE_TAGS[state];
  const failure = describeFailure(job);
  return (
    <Card
      title={fileName}
      class="import-job"
      hint={finishedAt && formatAge(new Date(finishedAt).toISOString())}
      aside={<span class={`tag ${className}`}>{label}</span>}
    >
      {isJobActive(job) && <Progress step={label} {...progress} />}
      <ErrorAlert error={failure === undefined ? undefined : { message: failure }} />
      {counts && (state === 'stored' || state === 'undone') && (
        <p role="status">
          {state === 'undone'
            ? 'The import was undone.'
            : describeCounts(counts, { store: 'Stored', omit: 'Left out' })}{' '}
          {describeModelState(job, status)}
        </p>
      )}
      {canUndo && (
        <div class="actions">
          {state === 'stored' && (
            <a class="button primary" href={buildLink('play')}>
              Play with it
            </a>
          )}
          <UndoButton job={job} onChange={onChange} />
        </div>
      )}
    </Card>
  );
}

/** Reports on another page that the latest import did not finish. */
export function InterruptedImportNotice(): JSX.Element | null {
  const latestJob = useImportJobs().value?.[0];
  if (latestJob?.state !== 'interrupted') return null;
  return (
    <p class="notice warning" role="status">
      The server stopped during the import of {latestJob.fileName}.<a href={buildLink('import')}>See the import</a>
    </p>
  );
}
