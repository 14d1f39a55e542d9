import { METRICS } from '../../shared/evaluation/metrics.ts';
import type { RatingErrors } from '../../shared/evaluation/ratings.ts';
import type { MetricSummary } from '../../shared/evaluation/report.ts';
import { formatCount, formatTable } from '../output.ts';
import type { RankingReport } from './ranking.ts';
import type { EvaluationData } from './read-split.ts';

function describeSplit({ kind, cutAt }: EvaluationData['split']): string {
  return {
    given: 'the test file',
    time: cutAt ? `all that came after ${cutAt}` : 'all that has a time',
    'leave-one-out': "each user's last item",
    sessions: 'whole sessions, each of whose prefixes predicts the next item',
    'last-basket': "each test user's last basket",
    latest: "each user's newest fifth",
    random: "a fifth of each user's items, drawn by a hash",
  }[kind];
}

function formatRow(name: string, summary: MetricSummary): string[] {
  const cells = METRICS.map((metric) => {
    const [low, high] = summary.intervals[metric];
    return `${summary[metric].toFixed(4)} ± ${((high - low) / 2).toFixed(4)}`;
  });
  return [name, ...cells, `${(100 * summary.coverage).toFixed(1)}%`];
}

/** Formats a ranking report as a table with a verdict. */
export function describeRanking(report: RankingReport): string {
  const { k, users, newUsers, name, popular, cosine, mostOrdered, against, tuning } = report;
  const systems = Object.entries({
    [name]: report,
    ...(name !== 'cosine' && { cosine }),
    popular,
    'most ordered': mostOrdered,
    against,
  });
  const rows = systems.flatMap(([label, summary]) => (summary ? [formatRow(label, summary)] : []));
  const isBySession = report.split.kind === 'sessions';
  const repeatNote = report.countsRepeats ? ' Repeats count.' : '';
  const newUserNote = newUsers > 0 && !isBySession ? ` (${formatCount(newUsers)} with no history)` : '';
  return [
    `Held out: ${describeSplit(report.split)}.${repeatNote} Test ${isBySession ? 'prefixes' : 'users'}: ${formatCount(users)}${newUserNote}. ± spans 95% confidence.`,
    formatTable(['system', `recall@${k}`, `NDCG@${k}`, 'precision', 'hit rate', 'MRR', 'coverage'], rows),
    report.verdict + (tuning ? `\nauto chose ${tuning.description}.` : ''),
  ].join('\n\n');
}

/** Formats rating errors as one line. */
export function describeErrors({ rmse, mae, ratings, split }: RatingErrors & Pick<EvaluationData, 'split'>): string {
  return `Held out: ${describeSplit(split)}. RMSE ${rmse.toFixed(4)} and MAE ${mae.toFixed(4)} over ${formatCount(ratings)} ratings.`;
}
