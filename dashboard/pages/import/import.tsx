import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { FileKind } from '../../../shared/io/index.ts';
import { Heading } from '../../components/card.tsx';
import { ConfirmDialog } from '../../components/dialog.tsx';
import { ErrorAlert } from '../../components/states.tsx';
import { formatQuantity } from '../../format.ts';
import { useMutation } from '../../hooks.ts';
import { FILE_KINDS, isJobActive } from '../../protocol.ts';
import { useService } from '../../service.ts';
import { type Draft, uploadDraft } from './draft.ts';
import { DraftCard } from './draft-card.tsx';
import { DropZone } from './drop-zone.tsx';
import { JobCard, useImportJobs } from './job-card.tsx';

interface ConfirmBarProps {
  drafts: Draft[];
  onUploaded(draft: Draft): void;
}

function ConfirmBar({ drafts, onUploaded }: ConfirmBarProps): JSX.Element {
  const { status, reloadStatus } = useService();
  const [pinnedVersion, setPinnedVersion] = useState<number>();
  const { pending, error, mutate } = useMutation(reloadStatus);
  const readyDrafts = drafts.filter(({ isReady }) => isReady);
  const importDrafts = (unpinVersion?: number): void =>
    mutate(async () => {
      for (const draft of readyDrafts) {
        await uploadDraft('', draft, { unpinVersion });
        onUploaded(draft);
      }
    });
  const isDisabled = pending || readyDrafts.length === 0;
  const handleClick = (): void => {
    if (isDisabled) return;
    if (status.pinned) setPinnedVersion(status.model?.version);
    else importDrafts();
  };
  const unreadyCount = drafts.length - readyDrafts.length;
  const eventCount = status.model?.events ?? 0;
  return (
    <div class="card confirm-bar">
      <ErrorAlert error={error} />
      <button type="button" class="primary" aria-disabled={isDisabled} onClick={handleClick}>
        {readyDrafts.length > 0 ? `Import ${formatQuantity(readyDrafts.length, 'file')}` : 'Import'}
      </button>
      <span class="hint">
        {unreadyCount > 0
          ? `${formatQuantity(unreadyCount, 'file is', 'files are')} not ready.`
          : eventCount > 0 && `Adds to the ${formatQuantity(eventCount, 'event')} already here.`}
      </span>
      {pinnedVersion !== undefined && (
        <ConfirmDialog
          title={`Version ${pinnedVersion} is pinned`}
          actions={{
            'Import, unpin and rebuild': () => importDrafts(pinnedVersion),
            [`Import and keep version ${pinnedVersion}`]: () => importDrafts(),
          }}
          onClose={() => setPinnedVersion(undefined)}
        >
          A rollback pinned the live model. A rebuild would replace it and resume scheduled rebuilds.
        </ConfirmDialog>
      )}
    </div>
  );
}

export function ImportPage(): JSX.Element {
  const { reloadStatus } = useService();
  const [drafts, setDrafts] = useState<Draft[]>([]);
  const jobs = useImportJobs();
  const draftList = useRef<HTMLDivElement>(null);
  const jobList = useRef<HTMLDivElement>(null);

  const jobStates = jobs.value?.map(({ id, state }) => `${id}:${state}`).join();
  useEffect(reloadStatus, [jobStates]);
  // On a small screen, new cards are outside the viewport.
  const [uploadedId, setUploadedId] = useState<string>();
  useEffect(() => {
    if (uploadedId) jobList.current?.scrollIntoView({ block: 'start' });
  }, [uploadedId, jobStates]);
  const [addedIndex, setAddedIndex] = useState<{ index: number }>();
  useEffect(() => {
    if (addedIndex) draftList.current?.children[addedIndex.index]?.scrollIntoView({ block: 'nearest' });
  }, [addedIndex]);

  const addDrafts = (kind: FileKind, files: File[]): void => {
    const added = files.map((file) => ({ id: crypto.randomUUID(), file, kind, options: {}, isReady: false }));
    setDrafts((current) => [...current, ...added]);
    setAddedIndex({ index: drafts.length });
    setUploadedId(undefined);
  };
  const updateDraft = (id: string, changes: Partial<Draft>): void =>
    setDrafts((current) => current.map((draft) => (draft.id === id ? { ...draft, ...changes } : draft)));
  const removeDraft = (id: string): void => setDrafts((current) => current.filter((draft) => draft.id !== id));
  const handleUploaded = ({ id }: Draft): void => {
    removeDraft(id);
    setUploadedId(id);
    jobs.reload();
  };
  const connectionError = jobs.value?.some(isJobActive)
    ? { message: 'The server stopped responding during an import. Start it again to see what was stored.' }
    : jobs.error;
  return (
    <>
      <Heading title="Import">
        Drop or choose CSV, Excel, Parquet, JSON or XML files. You see how each is read, and nothing is stored until you
        confirm.
      </Heading>
      <div class="columns three">
        {FILE_KINDS.map((kind) => (
          <DropZone key={kind} kind={kind} onFiles={(files) => addDrafts(kind, files)} />
        ))}
      </div>
      {drafts.length > 0 && (
        <div class="stack" ref={draftList}>
          {drafts.map((draft) => (
            <DraftCard
              key={draft.id}
              draft={draft}
              onChange={(changes) => updateDraft(draft.id, changes)}
              onRemove={() => removeDraft(draft.id)}
            />
          ))}
          <ConfirmBar drafts={drafts} onUploaded={handleUploaded} />
        </div>
      )}
      <div class="stack" ref={jobList}>
        <ErrorAlert error={jobs.error && connectionError} />
        {Boolean(jobs.value?.length) && <h2>Recent imports</h2>}
        {jobs.value?.map((job) => (
          <JobCard key={job.id} job={job} onChange={jobs.reload} />
        ))}
      </div>
    </>
  );
}
