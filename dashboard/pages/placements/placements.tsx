import type { JSX } from 'preact';
import { DEFAULT_LENGTH } from '../../../shared/domain/list-queries.ts';
import { getInterval, type Placement, type Schedule } from '../../../shared/domain/placements/placement.ts';
import { api } from '../../api.ts';
import { Heading } from '../../components/card.tsx';
import { EmptyState, ErrorAlert, Skeleton } from '../../components/states.tsx';
import { formatQuantity } from '../../format.ts';
import { usePolling, useQuery } from '../../hooks.ts';
import { buildLink, type Route } from '../../route.ts';
import { getListTypeInfo } from './definition.ts';
import { readDraft } from './draft.ts';
import { Editor } from './editor.tsx';

function PlacementLink({ placement }: { placement: Placement }): JSX.Element {
  const { id, type, parameters = {}, pins = [], promotions = [], exploration, experiment } = placement;
  const countUnexpired = (rules: Schedule[]): number =>
    rules.filter((rule) => getInterval(rule)[1] > Date.now()).length;
  const ruleCounts = Object.entries({
    pin: countUnexpired(pins),
    promotion: countUnexpired(promotions),
    filter: parameters.filter?.length ?? 0,
    boost: parameters.boost?.length ?? 0,
  });
  return (
    <a class="card link-card" href={buildLink('placements', { id })}>
      <h2>{id}</h2>
      <p class="hint">
        {getListTypeInfo(type).name} · {formatQuantity(parameters.n ?? DEFAULT_LENGTH, 'product')}
      </p>
      <p class="labels">
        {ruleCounts.map(
          ([noun, count]) =>
            count > 0 && (
              <span key={noun} class="tag">
                {formatQuantity(count, noun)}
              </span>
            ),
        )}
        {Boolean(exploration?.share) && <span class="tag">Explores</span>}
        {experiment && <span class="tag busy">Experiment running</span>}
        {readDraft(id) && <span class="tag warning">Unsaved changes</span>}
      </p>
    </a>
  );
}

export function Placements({ query }: Pick<Route, 'query'>): JSX.Element {
  const id = query.get('id') ?? '';
  const stored = useQuery(async () => ({ requestedId: id, ...(await api.getPlacements()) }), [id]);
  usePolling(stored, 15_000);
  const errorAlert = <ErrorAlert error={stored.error} retry={stored.reload} />;
  if (stored.value?.requestedId !== id) return stored.error ? errorAlert : <Skeleton />;
  const { placements, experimentRuns } = stored.value;
  if (id || query.has('new')) {
    const experimentIds = experimentRuns.map(({ experiment }) => experiment);
    return (
      <Editor
        key={id}
        id={id}
        placements={placements}
        experimentIds={experimentIds}
        reload={stored.reload}
        query={query}
      />
    );
  }
  return (
    <>
      <div class="page-header">
        <Heading title="Placements">The lists on your site. Change what they show, without touching code.</Heading>
        <a class="button primary" href={buildLink('placements', { new: '1' })}>
          New placement
        </a>
      </div>
      {errorAlert}
      {placements.length === 0 && (
        <EmptyState title="No placements yet">
          Create one for each spot on your site that shows products. Your developer adds it to the page once, by its
          name.
        </EmptyState>
      )}
      <div class="columns three">
        {placements.map((placement) => (
          <PlacementLink key={placement.id} placement={placement} />
        ))}
      </div>
    </>
  );
}
