import type { ComponentType, JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { api, fetchFromHost, type Status } from './api.ts';
import { EmptyState, ErrorAlert, Skeleton } from './components/states.tsx';
import { usePolling, useQuery } from './hooks.ts';
import { Explore } from './pages/explore/explore.tsx';
import { ImportPage } from './pages/import/import.tsx';
import { Overview } from './pages/overview/overview.tsx';
import { Placements } from './pages/placements/placements.tsx';
import { Play } from './pages/play.tsx';
import { Reference } from './pages/reference/reference.tsx';
import { Experiments } from './pages/reports/experiments.tsx';
import { Reports } from './pages/reports/reports.tsx';
import { HOST_PATH, type Host } from './protocol.ts';
import { buildLink, type PageName, type Route, useRoute } from './route.ts';
import { useScrollRestoration } from './scroll-restoration.ts';
import { ServiceContext } from './service.ts';

const PAGES: { name: PageName; label: string; Page: ComponentType<Pick<Route, 'query'>> }[] = [
  { name: '', label: 'Overview', Page: Overview },
  { name: 'placements', label: 'Placements', Page: Placements },
  { name: 'reports', label: 'Reports', Page: Reports },
  { name: 'experiments', label: 'Experiments', Page: Experiments },
  { name: 'explore', label: 'Explore', Page: Explore },
  { name: 'play', label: 'Play', Page: Play },
  { name: 'import', label: 'Import', Page: ImportPage },
  { name: 'api', label: 'API', Page: Reference },
];

function ModelIndicator({ status, host }: { status: Status; host: Host }): JSX.Element {
  const { model, rebuilding, lastError, pinned } = status;
  const severity = rebuilding ? 'busy' : lastError ? 'error' : pinned || !model ? 'warning' : 'success';
  return (
    <p class="model-indicator" title={host.remote?.url}>
      <bdi class={host.remote || host.demo ? 'tag warning' : 'tag'}>
        {host.remote?.name ?? (host.demo ? 'Synthetic demo' : 'Local')}
      </bdi>
      <span class={`dot ${severity}`} />
      <span role="status">{rebuilding ? 'Rebuilding' : model ? `Model ${model.version}` : 'No model'}</span>
    </p>
  );
}

export function App(): JSX.Element {
  const { page, query, entryId } = useRoute();
  useScrollRestoration(entryId);
  const service = useQuery(() => Promise.all([fetchFromHost<Host>(HOST_PATH), api.status()]), []);
  const [host, status] = service.value ?? [];
  usePolling(service, service.error ? 2000 : status?.rebuilding ? 500 : 15_000);

  const pages = PAGES.filter(({ name }) => name !== 'import' || (host && !host.remote));
  const currentPage = pages.find(({ name }) => name === page);
  const main = useRef<HTMLElement>(null);
  const entityId = page === 'explore' ? (query.get('user') ?? query.get('item')) : query.get('id');
  const isLoaded = service.value !== undefined;
  useEffect(() => {
    document.title = [entityId, currentPage?.label, 'alsoliked'].filter(Boolean).join(' · ');
  }, [entityId, currentPage]);
  // Moves the focus to the new view if the navigation removed the focused link.
  useEffect(() => {
    if (isLoaded && document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  }, [page, entityId]);

  return (
    <>
      <header class="app-bar">
        <a class="brand" href={buildLink('')}>
          <img src="dashboard/icon.svg" alt="" width="26" height="26" />
          alsoliked
        </a>
        <nav aria-label="Pages">
          {pages.map(({ name, label }) => (
            <a key={name} href={buildLink(name)} aria-current={name === page ? 'page' : undefined}>
              {label}
            </a>
          ))}
        </nav>
        {host && status && <ModelIndicator host={host} status={status} />}
      </header>
      <main ref={main} tabIndex={-1}>
        <ErrorAlert error={service.error} retry={service.reload} />
        {host?.demo && ['', 'reports', 'experiments'].includes(page) && (
          <p class="notice warning">
            The demo shop’s traffic, revenue and experiment results are synthetic.{' '}
            <a href={host.demo.storefrontPath}>Open the shop</a>
          </p>
        )}
        {host && status ? (
          <ServiceContext.Provider value={{ host, status, reloadStatus: service.reload }}>
            {currentPage ? <currentPage.Page query={query} /> : <EmptyState title="There is no such page here" />}
          </ServiceContext.Provider>
        ) : (
          !service.error && <Skeleton />
        )}
      </main>
    </>
  );
}
