import * as z from 'zod/mini';
import { InputError } from './errors.ts';
import { BUILT_IN_WEIGHTS, normalizeEventType, UNWEIGHTED_TYPES } from './events/types.ts';
import { validate } from './validate.ts';

/** The similarity measures that the `measure` setting accepts besides `auto`. */
export const NAMED_MEASURES = ['cosine', 'jaccard', 'pearson', 'euclidean'] as const;
/** The names of the recommendation methods. */
export const METHODS = ['item-based', 'user-based', 'slope-one', 'content', 'social'] as const;
/** What a deployment writes rows for unless told otherwise; the others add to the bill. */
export const DEPLOYED_METHODS: Method[] = ['item-based', 'content', 'social'];

/** Concurrent functions in a scaled-out rebuild. A new account allows ten in all, and the API needs some. */
export const SCALE_OUT_CONCURRENCY = 4;

/** A similarity measure with a fixed formula. */
export type NamedMeasure = (typeof NAMED_MEASURES)[number];
/** The name of a recommendation method. */
export type Method = (typeof METHODS)[number];

const typeName = z
  .string()
  .check(z.regex(/^[a-z][\w -]{0,39}$/i, 'must be a name of up to 40 letters, digits, _ or -'));
const days = z.number().check(z.positive(), z.maximum(36_500));
const scaleEnd = z.number().check(z.minimum(-1e12), z.maximum(1e12));

/** The structure of `SettingsInput`. `resolveSettings` checks the constraints between fields. */
export const settingsSchema = z.strictObject({
  /** How items are compared. `auto` searches for the best weighting on your own data. @default 'auto' */
  measure: z.optional(z.enum(['auto', ...NAMED_MEASURES])),
  /** Neighbours kept per item. @default 100 */
  neighbours: z.optional(z.int().check(z.minimum(1), z.maximum(1000))),
  /** Users (or orders) that a pair needs in common, inclusive. @default 2 */
  minSupport: z.optional(z.int().check(z.minimum(1), z.maximum(1e9))),
  /** Items a user needs to count in the model: a number, or a share of all items such as "2%". @default 0 */
  minUserSupport: z.optional(
    z.union(
      [
        z.int().check(z.minimum(0)),
        z.string().check(z.regex(/^(100|\d{1,2}(\.\d+)?)%$/, 'must be a whole number, or a share up to "100%"')),
      ],
      'must be a whole number, or a share such as "2%"',
    ),
  ),
  /** The lowest and highest rating. @default [0, 5] */
  ratingScale: z.optional(z.tuple([scaleEnd, scaleEnd])),
  /** The lowest rating that counts as liking. @default the middle of the scale */
  likeThreshold: z.optional(z.number()),
  /** Days to keep events: per type, or one number for every type. @default kept for ever */
  retentionDays: z.optional(
    z.union([days, z.record(typeName, days)], 'must be a number of days above 0, or such as {"view": 90}'),
  ),
  /** Days to keep impressions. @default 90, or the `retentionDays` of views if that is less */
  impressionRetentionDays: z.optional(days),
  /** Days after a click in which a purchase of the product is credited to it. @default 7 */
  attributionWindowDays: z.optional(days),
  /** The strength of each event type, where a like is 1. New names add custom types. */
  eventWeights: z.optional(z.record(typeName, z.number().check(z.minimum(0), z.maximum(100)))),
  /** What the rebuild writes rows for. @default item-based, content and social when deployed; otherwise all */
  methods: z.optional(z.array(z.enum(METHODS)).check(z.minLength(1))),
  /** List only items that the catalog holds. `auto` does once it holds most items with events. @default 'auto' */
  catalogOnly: z.optional(z.union([z.boolean(), z.literal('auto')], 'must be true, false or "auto"')),
});

/** Settings as users write them. */
export type SettingsInput = z.input<typeof settingsSchema>;

/** Settings with every default filled in. Plain JSON, and valid as input again. */
export interface Settings {
  measure: 'auto' | NamedMeasure;
  neighbours: number;
  minSupport: number;
  minUserSupport: number | string;
  ratingScale: [number, number];
  likeThreshold: number;
  retentionDays: Record<string, number>;
  impressionRetentionDays: number;
  attributionWindowDays: number;
  eventWeights: Record<string, number>;
  methods: Method[];
  catalogOnly: boolean | 'auto';
}

function keyByCanonicalType(values: Record<string, number> = {}): Record<string, number> {
  return Object.fromEntries(Object.entries(values).map(([type, value]) => [normalizeEventType(type), value]));
}

function rejectSetting(field: string, reason: string): never {
  throw new InputError(`${field} ${reason}`, field);
}

function resolveWeights(given: SettingsInput['eventWeights']): Record<string, number> {
  const weights = keyByCanonicalType(given);
  const fixed = UNWEIGHTED_TYPES.find((type) => Object.hasOwn(weights, type));
  if (fixed) rejectSetting(`eventWeights.${fixed}`, 'cannot be set: that type has a fixed meaning');
  return { ...BUILT_IN_WEIGHTS, ...weights };
}

function resolveRetention(given: SettingsInput['retentionDays'], weighted: string[]): Record<string, number> {
  const types = [...weighted, ...UNWEIGHTED_TYPES];
  if (typeof given === 'number') return Object.fromEntries(types.map((type) => [type, given]));
  const retention = keyByCanonicalType(given);
  const unknown = Object.keys(retention).find((type) => !types.includes(type));
  if (unknown)
    rejectSetting(`retentionDays.${unknown}`, 'is not an event type: check the spelling, or add it to eventWeights');
  return retention;
}

/** Checks settings and fills in the defaults. Throws an InputError that names the bad setting. */
export function resolveSettings(input: unknown = {}): Settings {
  const given = validate(settingsSchema, input, 'settings');
  const [low, high] = given.ratingScale ?? [0, 5];
  if (low >= high) rejectSetting('ratingScale', 'must run from a lower number to a higher one, such as [0, 5]');
  const likeThreshold = given.likeThreshold ?? (low + high) / 2;
  if (likeThreshold < low || likeThreshold > high)
    rejectSetting('likeThreshold', `must be within ratingScale, ${low} to ${high}`);
  const eventWeights = resolveWeights(given.eventWeights);
  const retentionDays = resolveRetention(given.retentionDays, Object.keys(eventWeights));
  return {
    measure: given.measure ?? 'auto',
    neighbours: given.neighbours ?? 100,
    minSupport: given.minSupport ?? 2,
    minUserSupport: given.minUserSupport ?? 0,
    ratingScale: [low, high],
    likeThreshold,
    retentionDays,
    impressionRetentionDays: given.impressionRetentionDays ?? Math.min(90, retentionDays.view ?? 90),
    attributionWindowDays: given.attributionWindowDays ?? 7,
    eventWeights,
    methods: METHODS.filter((method) => given.methods?.includes(method) ?? true),
    catalogOnly: given.catalogOnly ?? 'auto',
  };
}

/** Returns the smallest of the scales 0 to 5, 10 and 100 that contains the range, or else the range itself. */
export function findEnclosingScale(lowest: number, highest: number): [number, number] {
  const scaleMax = lowest >= 0 ? [5, 10, 100].find((end) => highest <= end) : undefined;
  if (scaleMax !== undefined) return [0, scaleMax];
  return lowest < highest ? [lowest, highest] : [Math.min(0, lowest), Math.max(0, highest)];
}
