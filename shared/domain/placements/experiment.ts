import * as z from 'zod/mini';
import { hashText } from '../../math/hash.ts';
import { LIMITS } from '../limits.ts';
import { isoTimeSchema, type Placement, placementIdSchema, type Variant } from './placement.ts';

/** A period in which an experiment's variants and weights did not change. Times are epoch milliseconds. */
export interface ExperimentRun {
  experiment: string;
  /** Unique among all runs. */
  run: string;
  placement: string;
  variants: { id: string; weight: number }[];
  startedAt: number;
  /** Absent while the run is active. */
  endedAt?: number;
}

/** An `ExperimentRun` as the API has it, with ISO 8601 times. */
export const runRecordSchema = z.strictObject({
  experiment: placementIdSchema,
  run: placementIdSchema,
  placement: placementIdSchema,
  variants: z
    .array(z.strictObject({ id: placementIdSchema, weight: z.number().check(z.gt(0)) }))
    .check(z.minLength(2), z.maxLength(LIMITS.variants)),
  startedAt: isoTimeSchema,
  endedAt: z.optional(isoTimeSchema),
});
/** A run in an export. An active run is exported as part of its placement. */
export const endedRunSchema = z.extend(runRecordSchema, { endedAt: isoTimeSchema });

export type RunRecord = z.output<typeof runRecordSchema>;
export type EndedRun = z.output<typeof endedRunSchema>;

/** Returns the variant's weight, which is 1 by default. */
export function getWeight({ weight = 1 }: Variant): number {
  return weight;
}

/**
 * Assigns `user` to a variant by weight, or returns undefined without an experiment. The hash is salted with the run,
 * so assignments are independent between runs, and the effects of one run do not bias the next.
 */
export function assignVariant({ experiment }: Placement, user: string): Variant | undefined {
  if (!experiment) return undefined;
  const { id, run, variants } = experiment;
  const totalWeight = variants.reduce((sum, variant) => sum + getWeight(variant), 0);
  let remainingWeight = (hashText(`${id}:${run}:${user}`) / 2 ** 32) * totalWeight;
  for (const variant of variants) {
    remainingWeight -= getWeight(variant);
    if (remainingWeight < 0) return variant;
  }
  return variants.at(-1);
}
