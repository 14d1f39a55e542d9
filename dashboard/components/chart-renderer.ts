import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  type Plugin,
  PointElement,
  Tooltip,
} from 'chart.js';

export interface ChartSpec {
  /** `comparison` has horizontal bars with value labels. */
  kind: 'comparison' | 'stacked-bars' | 'lines';
  labels: string[];
  /** `color` names a CSS custom property. A null value is a gap. */
  series: { label: string; color: string; values: (number | null)[] }[];
  formatValue(value: number): string;
}

Chart.register(
  BarController,
  BarElement,
  LineController,
  LineElement,
  PointElement,
  CategoryScale,
  LinearScale,
  Legend,
  Tooltip,
);

function createValueLabels({ formatValue }: ChartSpec): Plugin {
  return {
    id: 'value-labels',
    afterDatasetsDraw(chart) {
      const { ctx, data } = chart;
      Object.assign(ctx, { fillStyle: Chart.defaults.color, textAlign: 'left', textBaseline: 'middle' });
      for (const { index, data: bars } of chart.getSortedVisibleDatasetMetas()) {
        for (const [row, { x, y }] of bars.entries())
          ctx.fillText(formatValue(Number(data.datasets[index].data[row])), x + 8, y);
      }
    },
  };
}

function createChart(canvas: HTMLCanvasElement, spec: ChartSpec): Chart {
  const { kind, labels, series, formatValue } = spec;
  const style = getComputedStyle(canvas);
  const getColor = (name: string): string => style.getPropertyValue(name);
  Chart.defaults.color = getColor('--muted');
  Chart.defaults.font.family = style.fontFamily;
  const isComparison = kind === 'comparison';
  const commonAxis = { stacked: kind === 'stacked-bars', border: { display: false } };
  const categoryAxis = { ...commonAxis, grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 24 } };
  const valueAxis = {
    ...commonAxis,
    beginAtZero: true,
    grid: { color: getColor('--border') },
    ticks: { maxTicksLimit: 6, callback: (value: string | number) => formatValue(Number(value)) },
  };
  const markStyle =
    kind === 'lines'
      ? { borderWidth: 2, pointRadius: labels.length > 45 ? 1 : 2 }
      : { borderRadius: 3, maxBarThickness: 48 };
  return new Chart(canvas, {
    type: kind === 'lines' ? 'line' : 'bar',
    data: {
      labels,
      datasets: series.map(({ label, color, values }) => ({
        ...markStyle,
        label,
        data: values,
        backgroundColor: getColor(color),
        borderColor: getColor(color),
      })),
    },
    options: {
      indexAxis: isComparison ? 'y' : 'x',
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: 'index', intersect: false },
      ...(isComparison && { events: [], layout: { padding: { right: 48 } } }),
      scales: isComparison ? { x: valueAxis, y: categoryAxis } : { x: categoryAxis, y: valueAxis },
      plugins: {
        legend: { position: 'bottom', labels: { boxWidth: 10, boxHeight: 10, useBorderRadius: true, borderRadius: 3 } },
        tooltip: {
          filter: ({ raw }) => raw !== null,
          callbacks: { label: ({ dataset, raw }) => `${dataset.label}: ${formatValue(Number(raw))}` },
        },
      },
    },
    plugins: isComparison ? [createValueLabels(spec)] : [],
  });
}

/** Renders the chart, and again when the color scheme changes. Returns the cleanup function. */
export function mountChart(canvas: HTMLCanvasElement, spec: ChartSpec): () => void {
  const scheme = matchMedia('(prefers-color-scheme: dark)');
  let chart = createChart(canvas, spec);
  scheme.onchange = () => {
    chart.destroy();
    chart = createChart(canvas, spec);
  };
  return () => {
    scheme.onchange = null;
    chart.destroy();
  };
}
