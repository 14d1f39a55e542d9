import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { FileKind, FilePreview, Rejection, Remedy } from '../../../shared/io/index.ts';
import { Card } from '../../components/card.tsx';
import { Select } from '../../components/controls.tsx';
import { Progress } from '../../components/progress.tsx';
import { ErrorAlert } from '../../components/states.tsx';
import { useQuery } from '../../hooks.ts';
import { countRecords, type DryRun, type FileOptions } from '../../protocol.ts';
import { type Draft, describeCounts, describeIrreversibleRecords, KIND_LABELS, uploadDraft } from './draft.ts';
import { EventTypeControls, ReadOptionControls } from './options.tsx';
import { updatePairs } from './pairs.ts';
import { MappingTable, RecordTable } from './tables.tsx';

/** Turns a purpose such as "If the day is first" into a button label. */
function formatRemedyLabel({ purpose, value }: Remedy): string {
  if (!/^(To|If) /.test(purpose)) return value === true ? purpose : `${purpose}: ${value}`;
  return purpose.charAt(3).toUpperCase() + purpose.slice(4);
}

function RejectionAlert(props: { rejection: Rejection; onChange(changes: FileOptions): void }): JSX.Element {
  const { problem, remedies } = props.rejection;
  const hasTemplate = remedies.some(({ isTemplate }) => isTemplate);
  return (
    <div class="notice error rejection" role="alert">
      <p>
        {problem}
        {hasTemplate && '. Use the controls below to say how to read it.'}
      </p>
      {remedies
        .filter(({ isTemplate }) => !isTemplate)
        .map((remedy) => (
          <button key={remedy.purpose} type="button" onClick={() => props.onChange({ [remedy.option]: remedy.value })}>
            {formatRemedyLabel(remedy)}
          </button>
        ))}
    </div>
  );
}

function DryRunDetails({ notices, records = [] }: DryRun): JSX.Element {
  return (
    <>
      {records.length > 0 && (
        <div>
          <h3>The first records, as they will be stored</h3>
          <RecordTable records={records} />
        </div>
      )}
      {notices.length > 0 && (
        <ul class="notices">
          {notices.map((notice) => (
            <li key={notice}>{notice}</li>
          ))}
        </ul>
      )}
    </>
  );
}

interface DraftCardProps {
  draft: Draft;
  onChange(changes: Partial<Draft>): void;
  onRemove(): void;
}

export function DraftCard({ draft, onChange, onRemove }: DraftCardProps): JSX.Element {
  const { file, kind, options } = draft;
  const previewQuery = useQuery((signal) => uploadDraft<FilePreview>('/preview', draft, { signal }), [kind, options]);
  const dryRunQuery = useQuery((signal) => uploadDraft<DryRun>('/dry-run', draft, { signal }), [kind, options]);
  const preview = previewQuery.value;
  const dryRun = dryRunQuery.pending || dryRunQuery.error ? undefined : dryRunQuery.value;
  const isReady = dryRun?.counts !== undefined && countRecords(dryRun.counts) > 0;
  useLayoutEffect(() => onChange({ isReady }), [isReady]);
  const changeOptions = (changes: FileOptions): void => onChange({ options: { ...options, ...changes } });
  const retry = (): void => {
    previewQuery.reload();
    dryRunQuery.reload();
  };
  return (
    <Card
      title={file.name}
      class="draft"
      hint={[preview?.preset && `Recognized as ${preview.preset}`, 'Not imported yet'].filter(Boolean).join(' · ')}
      aside={
        <button type="button" aria-label={`Remove ${file.name}`} onClick={onRemove}>
          Remove
        </button>
      }
    >
      <div class="draft-status">
        {dryRunQuery.pending ? (
          <Progress step="checking the whole file" />
        ) : (
          <ErrorAlert error={dryRunQuery.error ?? previewQuery.error} retry={retry} />
        )}
        {dryRun?.rejection && <RejectionAlert rejection={dryRun.rejection} onChange={changeOptions} />}
        {dryRun?.counts && (
          <p class={isReady ? 'notice success' : 'notice warning'} role="status">
            {describeCounts(dryRun.counts, { store: 'Will store', omit: 'Will leave out' })}
            {describeIrreversibleRecords(dryRun.counts)}
          </p>
        )}
      </div>
      {preview && preview.columns.length > 0 && (
        <MappingTable
          preview={preview}
          onChange={(changes) => {
            const option = preview.optionNames.columns;
            changeOptions({ [option]: updatePairs(options[option], changes) });
          }}
        />
      )}
      <div class="fields">
        <Select
          label="The file holds"
          choices={KIND_LABELS}
          value={kind}
          onChange={(value) => onChange({ kind: value as FileKind, options: {} })}
        />
        {preview && <ReadOptionControls draft={draft} preview={preview} onChange={changeOptions} />}
      </div>
      {preview && (
        <EventTypeControls draft={draft} preview={preview} rejection={dryRun?.rejection} onChange={changeOptions} />
      )}
      {dryRun && <DryRunDetails {...dryRun} />}
    </Card>
  );
}
