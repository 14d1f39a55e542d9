import { Command, Option } from 'commander';
import { type Client, createClient } from '../shared/client/client.ts';
import { type ClientOptions, parseRegion } from '../shared/client/transport.ts';
import { InputError, quote } from '../shared/domain/errors.ts';
import { isLoopback, LOCAL_PORT } from './local/address.ts';
import type { OutputFlags } from './output.ts';

/** The parsed flags of `createServiceCommand`. */
export interface ServiceFlags extends OutputFlags {
  url?: string;
  stack?: string;
  region?: string;
}

/** Allows for retries while an import is throttled. */
const TIMEOUT_MS = 120_000;

/** Creates a command with the flags that identify a service. */
export function createServiceCommand(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .addOption(new Option('--url <url>', `the service (default: http://127.0.0.1:${LOCAL_PORT})`).conflicts('stack'))
    .option('--stack <name>', "find the URL in this CloudFormation stack's outputs")
    .option('--region <name>', 'the AWS region, where the URL or your AWS settings do not give it')
    .option('--json', 'print one JSON document');
}

/** A mistyped address would otherwise be retried until the timeout. */
async function checkReachable(url: string): Promise<void> {
  await fetch(url, { method: 'HEAD', signal: AbortSignal.timeout(30_000) }).catch((error) => {
    const hint = isLoopback(new URL(url).host)
      ? 'start it with "alsoliked dev", or give --url or --stack'
      : 'check the URL';
    throw new InputError(`${url} cannot be reached (${error.cause?.code ?? error.message}): ${hint}`);
  });
}

/** Where the service is, and how to sign for it. Calls to this machine are not signed. */
export async function resolveServiceAccess({ url: given, stack, region }: ServiceFlags): Promise<ClientOptions> {
  const loadAwsModule = () => import('./aws.ts');
  const url =
    stack === undefined
      ? (given ?? `http://127.0.0.1:${LOCAL_PORT}`)
      : await (await loadAwsModule()).findStackUrl(stack, region);
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
    throw new InputError(`--url must start with http:// or https://, not ${quote(url)}`);
  }
  await checkReachable(url);
  if (stack === undefined && isLoopback(new URL(url).host)) return { url, timeLimitMs: TIMEOUT_MS };
  return {
    url,
    timeLimitMs: TIMEOUT_MS,
    ...(await (await loadAwsModule()).resolveOperatorAccess(region ?? parseRegion(url))),
  };
}

/** Creates a client for the service that `flags` identify. */
export async function createServiceClient(flags: ServiceFlags): Promise<Client> {
  return createClient(await resolveServiceAccess(flags));
}
