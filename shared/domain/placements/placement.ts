import * as z from 'zod/mini';
import { toEpochMs } from '../events/time.ts';
import { LIMITS } from '../limits.ts';
import { idParameter, recommendQuery } from '../list-queries.ts';

/** The id of a placement, an experiment or a variant. All three are part of a `recommendationId`. */
export const placementIdSchema = z
  .string()
  .check(z.regex(/^[\w-]{1,48}$/, 'must be 1 to 48 ASCII letters, digits, hyphens or underscores'));

/** A placement's revision. 0 stands for a placement that does not exist. */
export const revisionSchema = z.int().check(z.minimum(0));

/** A time that is stored as it was written. */
export const isoTimeSchema = z
  .string()
  .check(
    z.refine(
      (text) => /^\d{4}-/.test(text) && !Number.isNaN(toEpochMs(text)),
      'must be an ISO 8601 time, such as 2027-03-01T00:00:00Z',
    ),
  );
const schedule = { startsAt: z.optional(isoTimeSchema), endsAt: z.optional(isoTimeSchema) };

const pinSchema = z.strictObject({ item: idParameter, position: z.int().check(z.minimum(1)), ...schedule });
const promotionSchema = z.strictObject({
  filter: recommendQuery.shape.filter.def.innerType.check(z.minLength(1)),
  share: z.number().check(z.gt(0), z.maximum(1)),
  ...schedule,
});

const { n, filter, boost, category, exclude, excludeSeen, fill, maxPerCategory, method } = recommendQuery.shape;

/** The fields that determine a list, and that a variant may override. `checkPlacement` validates them further. */
const listDefinitionSchema = z.strictObject({
  type: z.string(),
  parameters: z.optional(
    z.looseObject({ n, filter, boost, category, exclude, excludeSeen, fill, maxPerCategory, method }),
  ),
  pins: z.optional(z.array(pinSchema).check(z.maxLength(LIMITS.listLength))),
  promotions: z.optional(z.array(promotionSchema).check(z.maxLength(LIMITS.promotions))),
  rotation: z.optional(z.boolean()),
  exploration: z.optional(z.strictObject({ share: z.number().check(z.minimum(0), z.maximum(1)) })),
});

const variantSchema = z.strictObject({
  id: placementIdSchema,
  weight: z.optional(z.number().check(z.gt(0), z.maximum(1_000_000))),
  ...z.partial(listDefinitionSchema).shape,
});

/** A stored list definition. The service sets `revision` and `experiment.run`. */
export const placementSchema = z.strictObject({
  id: placementIdSchema,
  revision: z.optional(revisionSchema),
  ...listDefinitionSchema.shape,
  experiment: z.optional(
    z.strictObject({
      id: placementIdSchema,
      variants: z.array(variantSchema).check(z.minLength(2), z.maxLength(LIMITS.variants)),
      run: z.optional(z.string()),
    }),
  ),
});

export type Placement = z.output<typeof placementSchema>;
export type ListDefinition = z.output<typeof listDefinitionSchema>;
export type Variant = z.output<typeof variantSchema>;
export type Schedule = Pick<z.output<typeof pinSchema>, 'startsAt' | 'endsAt'>;

/** Returns the half-open interval, in epoch milliseconds, in which a pin or a promotion applies. */
export function getInterval({ startsAt, endsAt }: Schedule): [start: number, end: number] {
  return [startsAt ? toEpochMs(startsAt) : -Infinity, endsAt ? toEpochMs(endsAt) : Infinity];
}

/** Whether a pin or a promotion applies at `time`, in epoch milliseconds. */
export function isActiveAt(rule: Schedule, time: number): boolean {
  const [start, end] = getInterval(rule);
  return start <= time && time < end;
}

/** Serializes `value` with sorted keys, so that equal values give equal text. */
export function toCanonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, child) =>
    child?.constructor === Object
      ? Object.fromEntries(Object.entries(child).sort(([a], [b]) => (a < b ? -1 : 1)))
      : child,
  );
}

/** Returns `placement` without its revision, which has meaning only in the service that allocated it. */
export function omitRevision({ revision: _, ...fields }: Placement): Placement {
  return fields;
}

/** Returns `placement` without the fields that the service sets. */
export function omitServiceFields({ revision: _, experiment, ...fields }: Placement): Placement {
  return { ...fields, ...(experiment && { experiment: { id: experiment.id, variants: experiment.variants } }) };
}

/** Whether the placement or one of its variants explores. */
export function hasExploration(placement: Placement): boolean {
  return [placement, ...(placement.experiment?.variants ?? [])].some(({ exploration }) => exploration?.share);
}
