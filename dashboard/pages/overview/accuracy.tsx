import type { JSX } from 'preact';
import type { Model } from '../../api.ts';
import { Card } from '../../components/card.tsx';
import { Chart } from '../../components/chart.tsx';
import { EmptyState } from '../../components/states.tsx';
import { formatQuantity } from '../../format.ts';

function BarChart({
  rows,
  modelLabel,
}: {
  rows: { label: string; model: number; popular: number }[];
  modelLabel: string;
}): JSX.Element {
  const comparisons = rows.map(
    ({ label, model, popular }) => `${label}: ${model.toFixed(3)}, against ${popular.toFixed(3)} for the most popular`,
  );
  const series = [
    { label: modelLabel, color: '--accent', values: rows.map(({ model }) => model) },
    { label: 'Most popular', color: '--baseline', values: rows.map(({ popular }) => popular) },
  ];
  return (
    <Chart
      description={[modelLabel, ...comparisons].join('. ')}
      spec={{
        kind: 'comparison',
        labels: rows.map(({ label }) => label),
        series,
        formatValue: (value) => value.toFixed(3),
      }}
    />
  );
}

export function Accuracy({ model }: { model: Model }): JSX.Element {
  const { tuning, measure, version, tunedVersion, tunedAt } = model;
  if (!tuning?.validation) {
    return (
      <Card title="Accuracy">
        {measure === 'auto' ? (
          <EmptyState title="Too little data to measure">
            A rebuild measures accuracy by holding back some of each user's history. That needs more users with several
            items each.
          </EmptyState>
        ) : (
          <EmptyState title={`Not measured for ${measure}`}>
            Only the <code>auto</code> measure tests itself as it builds. <code>alsoliked evaluate FILE</code> scores
            any measure.
          </EmptyState>
        )}
      </Card>
    );
  }
  const { k, users, recall, ndcg, popular } = tuning.validation;
  const rows = [
    { label: `Recall@${k}`, model: recall, popular: popular.recall },
    { label: `NDCG@${k}`, model: ndcg, popular: popular.ndcg },
  ];
  const modelLabel = tunedVersion === undefined ? 'Last measured model' : `Version ${tunedVersion}`;
  const date = tunedAt && new Date(tunedAt).toLocaleString('en', { dateStyle: 'medium', timeStyle: 'short' });
  return (
    <Card
      title="Accuracy"
      hint={`${modelLabel}${date ? `, measured ${date}` : ''}, on held-back items of ${formatQuantity(users, 'user')}`}
    >
      {popular.recall > 0 && (
        <p class="headline">
          <strong>{(recall / popular.recall).toFixed(1)}×</strong> the recall of showing everyone the most popular items
        </p>
      )}
      <BarChart rows={rows} modelLabel={modelLabel} />
      {tunedVersion !== version && (
        <p class="notice warning">
          These figures may not hold for the live model, version {version}. Accuracy is measured again once a fifth of
          the likes have changed.
        </p>
      )}
    </Card>
  );
}
