import { existsSync, readFileSync } from 'node:fs';
import * as z from 'zod/mini';
import { InputError } from '../domain/errors.ts';
import { type SettingsInput, settingsSchema } from '../domain/settings.ts';
import { validate } from '../domain/validate.ts';
import { originSchema } from './public-access.ts';
import { secretReferenceSchema } from './secret-reference.ts';

export const DEFAULT_CONFIG_PATH = 'alsoliked.config.json';

const MINUTES_PER_UNIT: Record<string, number> = { m: 1, h: 60, d: 1440 };
const INTERVAL_PATTERN = /^(\d{1,6}) ?(m|minutes?|h|hours?|d|days?)$/;
const INTERVAL_FORMAT = 'must be a number and a unit, such as "30 minutes", "12 hours" or "1 day"';
const REBUILD_RANGE = 'must be from 5 minutes to 3 days';
const REFRESH_RANGE = 'must be from 1 minute to 6 hours';
const MEMORY_RANGE = 'must be a whole number from 512 to 10240 MB';
const EMAIL_FORMAT = 'must be an e-mail address, or a list of them';

function parseMinutes(interval: string): number {
  const [, count, unit] = INTERVAL_PATTERN.exec(interval) ?? [];
  return Number(count) * MINUTES_PER_UNIT[unit?.[0]];
}

const rebuildMinutes = z.number().check(z.minimum(5, REBUILD_RANGE), z.maximum(3 * 1440, REBUILD_RANGE));
const refreshMinutes = z.number().check(z.minimum(1, REFRESH_RANGE), z.maximum(360, REFRESH_RANGE));
const intervalMinutes = z.pipe(
  z.unknown().check(z.refine(isInterval, INTERVAL_FORMAT)),
  z.transform((text) => parseMinutes(String(text))),
);
const memory = z.int(MEMORY_RANGE).check(z.minimum(512, MEMORY_RANGE), z.maximum(10_240, MEMORY_RANGE));
const nonEmptyText = z.string().check(z.minLength(1));
const tableName = z.optional(z.string().check(z.regex(/^[\w.-]{3,255}$/, 'must be the name of a DynamoDB table')));
const email = z.string().check(z.regex(/^[^\s@]+@[^\s@]+$/, EMAIL_FORMAT));
const topicArn = z.string().check(z.regex(/^arn:[\w-]+:sns:[\w-]+:\d{12}:[\w.-]+$/, 'must be the ARN of an SNS topic'));
const throttle = z.optional(
  z.strictObject({ rateLimit: z.number().check(z.positive()), burstLimit: z.int().check(z.minimum(1)) }),
);

/** In code a secret may be a construct, so its schema is a parameter. */
function createWebhooksSchema<Secret extends z.ZodMiniType>(secretSchema: Secret) {
  const secret = z.optional(secretSchema);
  return z.optional(z.strictObject({ shopify: secret, woocommerce: secret, segment: secret, throttle }));
}

function createPublicAccessSchema<Secret extends z.ZodMiniType>(secretSchema: Secret) {
  const origins = z.array(originSchema).check(z.minLength(1));
  const reservedConcurrency = z.optional(z.int().check(z.minimum(1)));
  return z.optional(z.strictObject({ origins, userSecret: z.optional(secretSchema), throttle, reservedConcurrency }));
}

/** The props that have the same form in code and in the config file. */
const plainPropsSchema = z.object({
  rebuildMemory: z.optional(memory),
  servingMemory: z.optional(memory),
  throttle,
  jwt: z.optional(z.strictObject({ issuer: nonEmptyText, audience: z.array(nonEmptyText).check(z.minLength(1)) })),
  corsOrigins: z.optional(z.array(nonEmptyText).check(z.minLength(1))),
});

const deploymentConfigSchema = z.object({
  ...plainPropsSchema.shape,
  /** Both are parsed to minutes. */
  rebuildEvery: z.optional(z.pipe(intervalMinutes, rebuildMinutes)),
  refreshEvery: z.optional(z.pipe(intervalMinutes, refreshMinutes)),
  tables: z.optional(z.strictObject({ ratings: tableName, similarities: tableName, catalog: tableName })),
  removalPolicy: z.optional(z.enum(['RETAIN_ON_UPDATE_OR_DELETE', 'RETAIN', 'DESTROY'])),
  /** In days. These are the values that CloudWatch Logs accepts. */
  logRetention: z.optional(
    z.literal([
      1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
    ]),
  ),
  alarmEmail: z.optional(z.union([email, z.array(email)], EMAIL_FORMAT)),
  alarmActions: z.optional(z.array(topicArn)),
  webhooks: createWebhooksSchema(secretReferenceSchema),
  publicAccess: createPublicAccessSchema(secretReferenceSchema),
});

function isInterval(value: unknown): boolean {
  return typeof value === 'string' && INTERVAL_PATTERN.test(value);
}

const configSchema = z.strictObject({ ...settingsSchema.shape, ...deploymentConfigSchema.shape });

export interface Config {
  settings: SettingsInput;
  deployment: z.output<typeof deploymentConfigSchema>;
}

/** Splits props, or the keys of a config file, into deployment props and the rest, which must be settings. */
export function splitProps(props: object): { settings: object; deployment: object } {
  const { deployment = [], settings = [] } = Object.groupBy(Object.entries(props), ([name]) =>
    Object.hasOwn(deploymentConfigSchema.shape, name) ? 'deployment' : 'settings',
  );
  return { settings: Object.fromEntries(settings), deployment: Object.fromEntries(deployment) };
}

/** Throws an InputError that names the invalid prop. The intervals must be given in minutes. */
export function validateDeploymentProps(props: object): void {
  validate(
    z.extend(plainPropsSchema, {
      rebuildEvery: z.optional(rebuildMinutes),
      refreshEvery: z.optional(refreshMinutes),
      webhooks: createWebhooksSchema(z.unknown()),
      publicAccess: createPublicAccessSchema(z.unknown()),
    }),
    props,
    'props',
  );
}

/** Reads the file that the CDK app and the command share. Without `path`, a missing default file is an empty config. */
export function readConfigFile(path = [DEFAULT_CONFIG_PATH].find(existsSync)): Config {
  try {
    const json = path === undefined ? {} : JSON.parse(new TextDecoder().decode(readFileSync(path)));
    return splitProps(validate(configSchema, json, 'the file')) as Config;
  } catch (error) {
    if (error instanceof SyntaxError) throw new InputError(`${path} is not valid JSON: ${error.message}`);
    throw error instanceof InputError ? new InputError(`${path}: ${error.message}`, error.field) : error;
  }
}
