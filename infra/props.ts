import type { Duration, RemovalPolicy } from 'aws-cdk-lib';
import type { IAlarmAction } from 'aws-cdk-lib/aws-cloudwatch';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import { splitProps, validateDeploymentProps } from '../shared/deployment/config-file.ts';
import { DEPLOYED_METHODS, resolveSettings, type Settings, type SettingsInput } from '../shared/domain/settings.ts';
import type { SecretSource } from './secrets.ts';

/** The signing secret of each platform whose webhooks are accepted at `POST /v1/webhooks/NAME`. */
export interface WebhookProps {
  readonly shopify?: SecretSource;
  readonly woocommerce?: SecretSource;
  readonly segment?: SecretSource;
  /** For each of these routes. @default { rateLimit: 50, burstLimit: 200 } */
  readonly throttle?: DeploymentProps['throttle'];
}

/** Who may call the routes under `/v1/public`, and how often. */
export interface PublicAccessProps {
  /** The origins of your pages, such as `https://shop.example`. */
  readonly origins: string[];
  /** The key with which your server signs a customer's id. @default pages act only for visitors */
  readonly userSecret?: SecretSource;
  /** For each of these routes. @default { rateLimit: 20, burstLimit: 40 } */
  readonly throttle?: DeploymentProps['throttle'];
  /** Limits each of the two public functions to this many executions. @default none, as new accounts require */
  readonly reservedConcurrency?: number;
}

export interface DeploymentProps {
  /** Time between scheduled rebuilds, from 5 minutes to 3 days. @default Duration.hours(6) */
  readonly rebuildEvery?: Duration;
  /** Time between refreshes of trending, reports and new items, from 1 minute to 6 hours. @default Duration.minutes(10) */
  readonly refreshEvery?: Duration;
  /** In MB, from 512 to 10,240. More memory brings more cores. @default 3008, the limit of most new accounts */
  readonly rebuildMemory?: number;
  /** In MB, for the functions that hold the catalog in memory. @default 1024 */
  readonly servingMemory?: number;
  /** Requests a second and in a burst, for each route. @default { rateLimit: 100, burstLimit: 200 } */
  readonly throttle?: { readonly rateLimit: number; readonly burstLimit: number };
  /** Adds the `/v1/me` routes for browsers, which take a JWT from this issuer. @default no such routes */
  readonly jwt?: { readonly issuer: string; readonly audience: string[] };
  /** Origins that browsers may call from. @default CORS is off */
  readonly corsOrigins?: string[];
  /** Adds the routes for anonymous browsers, and the widget. @default no such routes */
  readonly publicAccess?: PublicAccessProps;
  /** Adds the routes at which shop platforms deliver orders, products and events. @default no such routes */
  readonly webhooks?: WebhookProps;
  /** Existing tables to use: a restored backup, or those that an earlier stack left. @default new tables */
  readonly tables?: { readonly ratings?: ITable; readonly similarities?: ITable; readonly catalog?: ITable };
  /** Applies to the tables, the log groups and the bucket. @default RETAIN_ON_UPDATE_OR_DELETE */
  readonly removalPolicy?: RemovalPolicy;
  /** The retention period of every log group. @default RetentionDays.ONE_MONTH */
  readonly logRetention?: RetentionDays;
  /** Subscribed to `alarmTopic`. AWS sends each address a link to confirm. @default no subscription */
  readonly alarmEmail?: string | string[];
  /** Run when an alarm is raised, in addition to publishing to `alarmTopic`. @default none */
  readonly alarmActions?: IAlarmAction[];
}

/**
 * The props of `Recommender`: the model's settings and the deployment options. All are optional.
 *
 * @example
 * const props: RecommenderProps = { rebuildEvery: Duration.hours(1), retentionDays: 365 };
 */
export interface RecommenderProps extends SettingsInput, DeploymentProps {}

/** Whatever is not a deployment prop must be a setting, so a misspelled name of either kind is rejected. */
export function validateProps(props: RecommenderProps): Settings {
  validateDeploymentProps({
    ...props,
    rebuildEvery: props.rebuildEvery?.toMinutes(),
    refreshEvery: props.refreshEvery?.toMinutes(),
  });
  return resolveSettings({ ...splitProps(props).settings, methods: props.methods ?? DEPLOYED_METHODS });
}
