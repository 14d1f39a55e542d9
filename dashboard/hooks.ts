import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';

const DEBOUNCE_MS = 120;

export interface QueryState<Value> {
  /** The previous value is kept while the next request is pending, which prevents flicker. */
  value?: Value;
  error?: Error;
  pending: boolean;
  reload(): void;
}

/** Calls `load` whenever `dependencies` change. A superseded call is aborted and its result is discarded. */
export function useQuery<Value>(
  load: (signal: AbortSignal) => Promise<Value>,
  dependencies: unknown[],
): QueryState<Value> {
  const [reloadCount, setReloadCount] = useState(0);
  const [result, setResult] = useState<{ key?: string; value?: Value; error?: Error }>({});
  const key = JSON.stringify([dependencies, reloadCount]);
  useLayoutEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    load(signal).then(
      (value) => signal.aborted || setResult({ key, value }),
      (error: Error) => signal.aborted || setResult((previous) => ({ key, value: previous.value, error })),
    );
    return () => controller.abort();
  }, [key]);
  const { value, error } = result;
  return { value, error, pending: result.key !== key, reload: () => setReloadCount((previous) => previous + 1) };
}

/** Reloads `intervalMs` after each response. A background tab does not poll, since a deployed stack bills every call. */
export function usePolling({ pending, reload }: QueryState<unknown>, intervalMs: number | undefined): void {
  useEffect(() => {
    if (pending || intervalMs === undefined) return;
    const timer = setInterval(() => document.hidden || reload(), intervalMs);
    return () => clearInterval(timer);
  }, [pending, intervalMs]);
}

export function useDebouncedValue(value: string): string {
  const [debounced, setDebounced] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setDebounced(value), DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return debounced;
}

interface Mutation {
  pending: boolean;
  error?: Error;
  /** Ignored while the previous request is pending. */
  mutate(request: () => Promise<unknown>): void;
  clearError(): void;
}

export function useMutation(onSettled: () => void): Mutation {
  const [state, setState] = useState<Pick<Mutation, 'pending' | 'error'>>({ pending: false });
  // A ref, because a second call can arrive before the next render.
  const isRunning = useRef(false);
  const mutate = async (request: () => Promise<unknown>): Promise<void> => {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ pending: true });
    const error = await request().then(
      () => undefined,
      (reason: Error) => reason,
    );
    isRunning.current = false;
    setState({ pending: false, error });
    onSettled();
  };
  return { ...state, mutate, clearError: () => setState(({ pending }) => ({ pending })) };
}
