import type { ComponentChildren, JSX } from 'preact';
import type { QueryState } from '../hooks.ts';

export function Skeleton(): JSX.Element {
  return (
    <div class="skeleton" role="status" aria-label="Loading" aria-busy="true">
      {[0, 1, 2, 3, 4].map((index) => (
        <i key={index} />
      ))}
    </div>
  );
}

export function EmptyState({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function ErrorAlert({ error, retry }: { error?: { message: string }; retry?: () => void }): JSX.Element | null {
  if (!error) return null;
  return (
    <div class="notice error" role="alert">
      <p>{error.message}</p>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

/** Renders the query's value, its error, or a skeleton until the first response. */
export function QueryView<Value>(props: {
  query: QueryState<Value>;
  children(value: Value): ComponentChildren;
}): JSX.Element {
  const { value, error, pending, reload } = props.query;
  if (error && !pending) return <ErrorAlert error={error} retry={reload} />;
  if (value === undefined || error) return <Skeleton />;
  return <div aria-busy={pending}>{props.children(value)}</div>;
}
