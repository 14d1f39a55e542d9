import type { JSX } from 'preact';
import type { Status } from '../api.ts';
import { formatCount } from '../format.ts';

export function Progress({ step, done, total }: NonNullable<Status['progress']>): JSX.Element {
  const amount = [done, total].flatMap((value) => (value === undefined ? [] : formatCount(value))).join(' of ');
  return (
    <div class="progress">
      <p>
        <span>{step}</span>
        {amount}
      </p>
      {total ? (
        <progress key="determinate" aria-label={step} value={done ?? 0} max={total} />
      ) : (
        <progress aria-label={step} />
      )}
    </div>
  );
}
