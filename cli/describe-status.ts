import type { AnswerOf } from '../shared/client/index.ts';
import type { Settings } from '../shared/domain/settings.ts';
import { formatCount, formatTable } from './output.ts';

type Status = AnswerOf<'status'>;

export function describeProgress({ step, done, total }: NonNullable<Status['progress']>): string {
  return `${step}${done === undefined ? '' : `, ${formatCount(done)}`}${total === undefined ? '' : ` of ${formatCount(total)}`}`;
}

function describeModel(model: NonNullable<Status['model']>): string[] {
  const { version, users, items, events, baskets, builtAt, leftOut, uncatalogued, tuning } = model;
  const lines = [
    `Model ${version}, built ${builtAt}: ${formatCount(users)} users, ${formatCount(items)} items, ${formatCount(events)} events, ${formatCount(baskets)} orders`,
    `Measure: ${model.measure}${tuning ? `, which chose ${tuning.description}` : ''}`,
  ];
  if (tuning?.validation) {
    const { k, recall, ndcg, popular, users: userCount } = tuning.validation;
    const [modelMetrics, popularMetrics] = [{ recall, ndcg }, popular].map(
      (metrics) => `${metrics.recall.toFixed(4)} / ${metrics.ndcg.toFixed(4)}`,
    );
    lines.push(
      `Recall / NDCG at ${k}, on ${formatCount(userCount)} held-out users: ${modelMetrics}, against ${popularMetrics} for the most popular`,
    );
  }
  lines.push(
    `Left out by the support thresholds: ${formatCount(leftOut.users)} users, ${formatCount(leftOut.items)} items`,
  );
  lines.push(`Items with events but no catalogue entry: ${formatCount(uncatalogued)}`);
  return lines;
}

function describePendingSettings({ settings, modelSettings = {} }: Status): string[] {
  return Object.entries(modelSettings).map(([name, value]) => {
    const configured = JSON.stringify(settings[name as keyof Settings]);
    return `The model is served with ${name} ${JSON.stringify(value)}; the configured ${configured} applies from the next rebuild.`;
  });
}

export function describeStatus(status: Status): string {
  const { model, rebuilding, progress, pinned, lastError, via } = status;
  const lines = model ? describeModel(model) : ['There is no model yet.'];
  lines.push(...describePendingSettings(status));
  if (pinned) lines.push('Pinned by a rollback: scheduled rebuilds are skipped until one is requested.');
  if (rebuilding) lines.push(`Rebuilding${progress ? `: ${describeProgress(progress)}` : ''}`);
  if (lastError) lines.push(`Last error: ${lastError}`);
  if (via.length)
    lines.push(
      '',
      formatTable(
        ['via', 'type', 'events'],
        via.map((row) => [row.via, row.type, formatCount(row.count)]),
      ),
    );
  return lines.join('\n');
}
