import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { fetchItems, fetchResultList, type ItemLookup, type Result, type ResultList, type Status } from './api.ts';
import { type QueryState, useQuery } from './hooks.ts';
import type { Host } from './protocol.ts';

interface Service {
  host: Host;
  status: Status;
  reloadStatus(): void;
}

/** Pages render only after it has a value. */
export const ServiceContext = createContext<Service | undefined>(undefined);

export function useService(): Service {
  return useContext(ServiceContext) as Service;
}

/** `useQuery` that also reloads when the live model version changes. */
export function useModelQuery<Value>(load: () => Promise<Value>, dependencies: unknown[]): QueryState<Value> {
  return useQuery(load, [useService().status.model?.version, ...dependencies]);
}

export function useListQuery(
  load: () => Promise<{ items: Result[] }>,
  dependencies: unknown[],
): QueryState<ResultList> {
  return useModelQuery(() => fetchResultList(load()), dependencies);
}

/** Looks up catalog entries. Until they load, each has only its id. */
export function useItems(ids: string[]): ItemLookup {
  return useModelQuery(() => fetchItems(ids), ids).value ?? ((id) => ({ id }));
}
