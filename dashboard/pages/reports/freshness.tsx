import type { JSX } from 'preact';
import { api } from '../../api.ts';
import { ErrorAlert } from '../../components/states.tsx';
import { formatAge } from '../../format.ts';
import { useMutation } from '../../hooks.ts';
import { useService } from '../../service.ts';

/** Shows a report's age, and requests the rebuild that updates it. A rebuild would unpin a rollback, so none is offered then. */
export function Freshness({ updatedAt }: { updatedAt: string | null }): JSX.Element {
  const { status, reloadStatus } = useService();
  const { pending, error, mutate } = useMutation(reloadStatus);
  const isBusy = pending || status.rebuilding;
  return (
    <div class="actions">
      <span class="hint">{updatedAt ? `Updated ${formatAge(updatedAt)}` : 'Nothing counted yet'}</span>
      {!status.pinned && (
        <button type="button" aria-disabled={isBusy} onClick={() => isBusy || mutate(() => api.rebuild())}>
          {isBusy ? 'Updating…' : 'Update now'}
        </button>
      )}
      <ErrorAlert error={error} />
    </div>
  );
}
