import type { JSX } from 'preact';
import { api, type Model } from '../../api.ts';
import { Card, Heading } from '../../components/card.tsx';
import { Metrics } from '../../components/metrics.tsx';
import { Results } from '../../components/results.tsx';
import { EmptyState } from '../../components/states.tsx';
import { formatCount } from '../../format.ts';
import { buildLink } from '../../route.ts';
import { useListQuery, useService } from '../../service.ts';
import { InterruptedImportNotice } from '../import/job-card.tsx';
import { DEFAULT_DAY_COUNT } from '../reports/report-query.ts';
import { Accuracy } from './accuracy.tsx';
import { Coverage } from './coverage.tsx';
import { LiveModel } from './live-model.tsx';
import { Performance } from './performance.tsx';
import { ViaLabels } from './via-labels.tsx';

const RANKING_LENGTH = 5;

function ModelMetrics({ model }: { model: Model }): JSX.Element {
  const counts = { Users: model.users, Items: model.items, Events: model.events, Orders: model.baskets };
  return (
    <Metrics
      label="Model data"
      metrics={Object.entries(counts).map(([name, count]) => ({ name, value: formatCount(count) }))}
    />
  );
}

function Rankings(): JSX.Element {
  const popular = useListQuery(() => api.popular({ n: RANKING_LENGTH }), []);
  const trending = useListQuery(() => api.trending({ n: RANKING_LENGTH, fill: false }), []);
  return (
    <>
      <Card title="Popular" hint="By distinct users, of all time">
        <Results query={popular} source="popular" empty={<EmptyState title="Nothing is liked yet" />} />
      </Card>
      <Card title="Trending" hint="The last days against the weeks before">
        <Results
          query={trending}
          source="trending"
          empty={<EmptyState title="Nothing is rising">Only events with a recent time count.</EmptyState>}
        />
      </Card>
    </>
  );
}

function GettingStarted(): JSX.Element {
  const { remote } = useService().host;
  return (
    <Card title="Get started" hint="A model needs events: who viewed, bought or rated what">
      <ol class="getting-started">
        <li>
          {remote ? (
            <>
              Load your history with <code>alsoliked import FILE</code>
            </>
          ) : (
            <a href={buildLink('import')}>Import a file of events</a>
          )}
          , or send them to <a href={buildLink('api', { operation: 'record' })}>POST /v1/events</a>.
        </li>
        <li>Rebuild. After that, the schedule keeps the model up to date.</li>
        <li>
          Check its lists in <a href={buildLink('explore')}>Explore</a> and <a href={buildLink('play')}>Play</a>.
        </li>
      </ol>
    </Card>
  );
}

export function Overview(): JSX.Element {
  const { status, host } = useService();
  const { model, via } = status;
  const hasData = model !== null && model.events > 0;
  return (
    <>
      <Heading title="Overview">
        {hasData
          ? `What your lists earned in the last ${DEFAULT_DAY_COUNT} days, and the model behind them.`
          : 'Start by adding events.'}
      </Heading>
      {!host.remote && <InterruptedImportNotice />}
      {hasData && (
        <>
          <Performance />
          <h2 class="section-heading">The model</h2>
          <ModelMetrics model={model} />
        </>
      )}
      <div class="columns two">
        {!hasData && <GettingStarted />}
        <LiveModel />
        {hasData && <Accuracy model={model} />}
      </div>
      {hasData && (
        <div class="columns three">
          <Coverage model={model} />
          <Rankings />
        </div>
      )}
      {via.length > 0 && <ViaLabels via={via} />}
    </>
  );
}
