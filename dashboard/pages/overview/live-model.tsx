import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { api, type Model } from '../../api.ts';
import { Card } from '../../components/card.tsx';
import { ConfirmDialog } from '../../components/dialog.tsx';
import { Progress } from '../../components/progress.tsx';
import { ErrorAlert } from '../../components/states.tsx';
import { formatAge, METHOD_NAMES } from '../../format.ts';
import { useMutation } from '../../hooks.ts';
import { useService } from '../../service.ts';

function describeMeasure({ measure, tuning }: Model): string {
  if (measure !== 'auto') return `Fixed to ${measure}. Remove the measure setting to have it tuned on your data.`;
  return tuning?.validation
    ? 'Tuned automatically on your data. There is nothing to set.'
    : 'A general default. Add more users with several items each, and it is tuned on your data.';
}

function ModelDetails({ model }: { model: Model }): JSX.Element {
  const { methods } = useService().status.settings;
  return (
    <>
      <p class="headline">
        <strong>Version {model.version}</strong>
        <time dateTime={model.builtAt} title={new Date(model.builtAt).toLocaleString()}>
          built {formatAge(model.builtAt)}
        </time>
      </p>
      <dl class="properties">
        <dt>Measure</dt>
        <dd>{describeMeasure(model)}</dd>
        <dt>Methods</dt>
        <dd>{methods.map((method) => METHOD_NAMES[method]).join(', ')}</dd>
        <dt>Last checked</dt>
        <dd>{formatAge(model.checkedAt)}</dd>
      </dl>
    </>
  );
}

function RollbackButton({ onConfirm }: { onConfirm(version: number): void }): JSX.Element {
  const { previous } = useService().status;
  // Captured when the dialog opens, so a later rebuild cannot change the version that the user confirms.
  const [version, setVersion] = useState<number | null>(null);
  return (
    <>
      <button type="button" aria-disabled={previous === null} onClick={() => setVersion(previous)}>
        Roll back
      </button>
      {previous === null && <span class="hint">No earlier model is kept</span>}
      {version !== null && (
        <ConfirmDialog
          title={`Roll back to version ${version}?`}
          actions={{ [`Roll back to version ${version}`]: () => onConfirm(version) }}
          onClose={() => setVersion(null)}
        >
          It replaces the live model within seconds. Scheduled rebuilds then pause until you ask for one.
        </ConfirmDialog>
      )}
    </>
  );
}

export function LiveModel(): JSX.Element {
  const { status, reloadStatus } = useService();
  const { model, rebuilding, progress = { step: 'starting' }, pinned, lastError } = status;
  const { pending, error, mutate } = useMutation(reloadStatus);
  return (
    <Card
      title="Live model"
      aside={model && <span class={pinned ? 'tag warning' : 'tag success'}>{pinned ? 'Pinned' : 'Serving'}</span>}
    >
      {model ? <ModelDetails model={model} /> : <p class="hint">There is no model yet. Add events, then rebuild.</p>}
      {pinned && <p class="notice warning">Pinned by a rollback: scheduled rebuilds are skipped until you rebuild.</p>}
      <ErrorAlert error={lastError ? { message: `Last error: ${lastError}` } : undefined} />
      <ErrorAlert error={error} />
      <footer>
        {rebuilding && <Progress {...progress} />}
        <div class="actions">
          <button
            type="button"
            class="primary"
            aria-disabled={pending || rebuilding}
            onClick={() => rebuilding || mutate(() => api.rebuild())}
          >
            {pinned ? 'Unpin and rebuild' : 'Rebuild now'}
          </button>
          {model && <RollbackButton onConfirm={(version) => mutate(() => api.rollback({ version }))} />}
        </div>
      </footer>
    </Card>
  );
}
