import { createClient } from '../../shared/client/client.ts';
import { findRecommenders, resolveOperatorAccess } from '../aws.ts';
import { createAccountChecks } from './account-checks.ts';
import { createApiChecks } from './api-checks.ts';
import { type CheckResult, runCheck } from './check.ts';

/** Allows for a cold start and a retry, without waiting out a function that always fails. */
const REQUEST_TIMEOUT_MS = 15_000;

/** Runs every check on each recommender of a stack. Throws an InputError if the stack cannot be looked up. */
export async function diagnoseStack(
  stackName: string,
  region: string | undefined,
): Promise<(CheckResult & { url: string })[]> {
  const recommenders = await findRecommenders(stackName, region);
  const access = await resolveOperatorAccess(region);
  const results: (CheckResult & { url: string })[] = [];
  for (const recommender of recommenders) {
    const { url } = recommender;
    const client = createClient({ url, timeLimitMs: REQUEST_TIMEOUT_MS, ...access });
    // One at a time, because a new account allows only 10 concurrent executions.
    for (const check of [...createApiChecks(client, url), ...createAccountChecks(recommender, region)]) {
      const result = await runCheck(check);
      if (result) results.push({ url, ...result });
    }
  }
  return results;
}
