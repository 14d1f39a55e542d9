import { Option } from 'commander';
import { InputError } from '../../shared/domain/errors.ts';
import type { ExperimentReport, PlacementReport } from '../../shared/domain/reports/responses.ts';
import type { Bounds } from '../../shared/math/confidence-sequence.ts';
import { formatCount, formatTable, printResult } from '../output.ts';
import { createServiceClient, createServiceCommand, type ServiceFlags } from '../service-options.ts';

interface ReportFlags extends ServiceFlags {
  from?: string;
  to?: string;
  experiment?: string;
  run?: string;
}

type Formatter = (value: number) => string;

const formatMoney: Formatter = new Intl.NumberFormat('en-US', { minimumFractionDigits: 2, maximumFractionDigits: 2 })
  .format;
const formatPercent: Formatter = (rate) => `${(100 * rate).toFixed(2)}%`;
const formatPoints: Formatter = (rate) => (100 * rate).toFixed(2);

function formatEstimate(value: number, interval: Bounds | null, format: Formatter): string {
  return interval ? `${format(value)} (${format(interval.low)} to ${format(interval.high)})` : format(value);
}

function describeUpdate(updatedAt: string | null): string {
  return updatedAt === null
    ? 'No rebuild has found impressions or clicks yet. Record some, and run "alsoliked rebuild".'
    : `As of ${updatedAt}. "alsoliked rebuild" updates it.`;
}

function describePlacements(report: PlacementReport): string {
  const { placements, totals, from, to, unpricedPurchases, note, updatedAt } = report;
  const rows = [...placements, { id: '(total)', ...totals }].map((placement) => [
    placement.id,
    formatCount(placement.impressions),
    formatCount(placement.clicks),
    formatPercent(placement.clickThroughRate),
    formatCount(placement.orders),
    formatPercent(placement.conversionRate),
    formatMoney(placement.revenue),
  ]);
  return [
    `From ${from ?? 'the first day'} to ${to ?? 'the last day'}, in UTC.`,
    formatTable(
      ['placement', 'impressions', 'clicks', 'click-through', 'orders', 'conversion', 'attributed revenue'],
      rows,
    ),
    ...(unpricedPurchases > 0
      ? [`Purchases without a price, which add no revenue: ${formatCount(unpricedPurchases)}.`]
      : []),
    `${note}\n${describeUpdate(updatedAt)}`,
  ].join('\n\n');
}

function describeExperiment(report: ExperimentReport): string {
  const { experiment, placement, run, runs, startedAt, endedAt, variants, baseline, revenueCap, crossoverUsers } =
    report;
  const rows = variants.map((variant) => [
    variant.id,
    formatCount(variant.users),
    formatEstimate(variant.conversionRate, variant.conversionRateInterval, formatPercent),
    formatMoney(variant.revenuePerUser),
    formatEstimate(variant.cappedRevenuePerUser, variant.cappedRevenuePerUserInterval, formatMoney),
  ]);
  const lifts = variants.flatMap(({ id, lift }) => {
    if (!lift) return [];
    const { conversionRate: conversion, cappedRevenuePerUser: revenue } = lift;
    const points = formatEstimate(conversion.difference, conversion.interval, formatPoints);
    const money = formatEstimate(revenue.difference, revenue.interval, formatMoney);
    return `Lift of ${id} over ${baseline}: ${points} points of conversion, ${money} in capped revenue per user.`;
  });
  const details = [
    ...lifts,
    revenueCap !== null && `Each user's revenue is capped at ${formatMoney(revenueCap)}.`,
    crossoverUsers > 0 && `Users who saw several variants, and count in the first: ${formatCount(crossoverUsers)}.`,
    report.frozen && "The run's first records have expired, so its figures no longer change.",
    runs.length > 1 && `Other runs, for --run: ${runs.filter((key) => key !== run).join(', ')}.`,
  ];
  return [
    `Experiment ${experiment} on ${placement}, run ${run}, from ${startedAt}${endedAt ? ` to ${endedAt}` : ''}.`,
    report.summary,
    formatTable(['variant', 'users', 'conversion', 'revenue per user', 'capped revenue per user'], rows),
    details.filter(Boolean).join('\n'),
    `${report.note}\n${describeUpdate(report.updatedAt)}`,
  ].join('\n\n');
}

/** `alsoliked report`. */
export const reportCommand = createServiceCommand(
  'report',
  "show what each placement earned, or an experiment's result",
)
  .option('--from <date>', 'the first UTC day, such as 2027-01-01')
  .option('--to <date>', 'the last UTC day')
  .addOption(new Option('--experiment <id>', 'compare its variants instead').conflicts(['from', 'to']))
  .option('--run <key>', "one of the experiment's runs (default: the latest)")
  .action(async (flags: ReportFlags) => {
    const { from, to, experiment, run } = flags;
    if (run !== undefined && experiment === undefined) throw new InputError('--run needs --experiment');
    const client = await createServiceClient(flags);
    if (experiment === undefined) printResult(flags, await client.placementReport({ from, to }), describePlacements);
    else printResult(flags, await client.experimentReport({ experiment, run }), describeExperiment);
  });
