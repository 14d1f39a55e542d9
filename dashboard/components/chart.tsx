import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { ChartSpec } from './chart-renderer.ts';

/** Chart.js is loaded on first use. `description` is the text alternative. */
export function Chart({ spec, description }: { spec: ChartSpec; description: string }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const mounted = import('./chart-renderer.ts').then(
      ({ mountChart }) => canvas.current && mountChart(canvas.current, spec),
    );
    return () => void mounted.then((unmount) => unmount?.());
  }, [JSON.stringify(spec)]);
  return (
    <div class="chart" role="img" aria-label={description}>
      <canvas ref={canvas} />
    </div>
  );
}
