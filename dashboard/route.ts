import { useEffect, useState } from 'preact/hooks';

export type PageName = '' | 'placements' | 'reports' | 'experiments' | 'explore' | 'play' | 'import' | 'api';

type QueryFields = Record<string, string | string[] | undefined>;

export interface Route {
  page: string;
  query: URLSearchParams;
  /** Identifies the browser history entry. `navigate` with `replace` keeps it. */
  entryId: string;
}

/** The view is encoded in the URL fragment, so every view has a link and no id reaches a server log. */
export function buildLink(page: PageName, fields: QueryFields = {}): string {
  const pairs = Object.entries(fields).flatMap(([name, values]) => [values || []].flat().map((value) => [name, value]));
  return `#/${page}${pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : ''}`;
}

function readRoute(): Route {
  if (history.state === null) history.replaceState(crypto.randomUUID(), '');
  const [, page, query] = /^#?\/?([^?]*)(.*)$/.exec(location.hash) ?? [];
  return { page, query: new URLSearchParams(query), entryId: history.state };
}

export function navigate(link: string, { replace = false } = {}): void {
  if (replace) history.replaceState(history.state, '', link);
  else history.pushState(null, '', link);
  dispatchEvent(new Event('hashchange'));
}

/** Sets query parameters of the current history entry, so that Back restores them. An empty value removes one. */
export function setQueryParameters(fields: QueryFields): void {
  const { page, query } = readRoute();
  const currentFields = Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)]));
  navigate(buildLink(page as PageName, { ...currentFields, ...fields }), { replace: true });
}

export function useRoute(): Route {
  const [route, setRoute] = useState(readRoute);
  useEffect(() => {
    const updateRoute = (): void => setRoute(readRoute());
    updateRoute();
    addEventListener('hashchange', updateRoute);
    return () => removeEventListener('hashchange', updateRoute);
  }, []);
  return route;
}
