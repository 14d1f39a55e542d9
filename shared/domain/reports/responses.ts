import * as z from 'zod/mini';

const metrics = {
  /** Displayed lists. */
  impressions: z.number(),
  clicks: z.number(),
  /** `clicks / impressions`, or 0. */
  clickThroughRate: z.number(),
  /** Orders with a credited line that was not refunded in full. */
  orders: z.number(),
  /** `orders / clicks`, or 0. */
  conversionRate: z.number(),
  /** Attributed revenue, net of refunds. It is not lift. */
  revenue: z.number(),
};
/** The UTC days that have traffic, oldest first. `day` is `YYYY-MM-DD`. */
const days = z.array(z.object({ day: z.string(), ...metrics }));
/** When the rebuild that computed the report began. Null until one has found traffic. */
const updatedAt = z.nullable(z.string());

/** The response of `GET /v1/reports/placements`. */
export const placementReportSchema = z.object({
  /** Highest revenue first. */
  placements: z.array(z.object({ id: z.string(), ...metrics, days })),
  /** An order that is credited to several placements counts once here. */
  totals: z.object({ ...metrics, days }),
  /** Credited purchases that have no `price`, and so add no revenue. */
  unpricedPurchases: z.number(),
  /** The first and last day of the range, where the request bounds it. */
  from: z.nullable(z.string()),
  to: z.nullable(z.string()),
  attributionWindowDays: z.number(),
  note: z.string(),
  updatedAt,
});

/** A confidence sequence's current bounds. Null while the data bounds nothing. */
const interval = z.nullable(z.object({ low: z.number(), high: z.number() }));
/** A variant's metric minus the baseline's, in the metric's unit. */
const difference = z.object({ difference: z.number(), interval });

/** The response of `GET /v1/reports/experiments`. */
export const experimentReportSchema = z.object({
  experiment: z.string(),
  placement: z.string(),
  run: z.string(),
  startedAt: z.string(),
  endedAt: z.nullable(z.string()),
  /** The keys of all the experiment's runs, newest first. */
  runs: z.array(z.string()),
  /** The variant that `lift` is measured against: the one named `control`, or else the first. */
  baseline: z.string(),
  variants: z.array(
    z.object({
      id: z.string(),
      /** The share of users that the weights assign to it. */
      expectedShare: z.number(),
      /** Users whose first impression in the run was of this variant. */
      users: z.number(),
      /** Those of `users` who bought anything from then on. */
      buyers: z.number(),
      conversionRate: z.number(),
      conversionRateInterval: interval,
      revenue: z.number(),
      revenuePerUser: z.number(),
      /** With each user's revenue limited to `revenueCap`. The test uses this. */
      cappedRevenuePerUser: z.number(),
      cappedRevenuePerUserInterval: interval,
      /** Null for the baseline. */
      lift: z.nullable(z.object({ conversionRate: difference, cappedRevenuePerUser: difference })),
    }),
  ),
  winner: z.nullable(z.string()),
  status: z.enum(['winner', 'undecided', 'sample-ratio-mismatch']),
  /** The result in plain words. */
  summary: z.string(),
  revenueCap: z.nullable(z.number()),
  /** Users who saw more than one variant. Each counts in the first. */
  crossoverUsers: z.number(),
  /** True once the run's first impressions or purchases have expired. Its figures then no longer change. */
  frozen: z.boolean(),
  note: z.string(),
  updatedAt,
});

/** Traffic and attributed revenue by placement and day. */
export type PlacementReport = z.output<typeof placementReportSchema>;
/** The comparison of the variants in one run of an experiment. */
export type ExperimentReport = z.output<typeof experimentReportSchema>;
