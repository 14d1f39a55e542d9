import type { JSX } from 'preact';

/** A row of headline values. */
export function Metrics({
  label,
  metrics,
}: {
  label: string;
  metrics: { name: string; value: string; hint?: string }[];
}): JSX.Element {
  return (
    <section aria-label={label}>
      <dl class="metrics">
        {metrics.map(({ name, value, hint }) => (
          <div key={name} class="card">
            <dt>{name}</dt>
            <dd>{value}</dd>
            {hint && <dd class="hint">{hint}</dd>}
          </div>
        ))}
      </dl>
    </section>
  );
}
