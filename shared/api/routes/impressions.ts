import * as z from 'zod/mini';
import type { ImpressionInput } from '../../domain/events/impression.ts';
import { type RecordCounts, recordImpressions } from '../../services/record.ts';
import type { Runtime } from '../../services/runtime.ts';
import { hashAddresses } from '../../services/user-ids.ts';
import { parseImpressions } from '../event-input.ts';
import { defineRoute } from '../route.ts';
import { impressionInput, limitBatch, storedCounts } from '../schemas.ts';

const EXAMPLE = { recommendationId: 'r1.home.mv0f4qo0.5f0c2a9d7b31', items: ['kettle', 'teapot'] };

/**
 * Validates and stores impressions, under the hashes of e-mail addresses.
 *
 * @internal
 */
export async function recordLiveImpressions(runtime: Runtime, inputs: ImpressionInput[]): Promise<RecordCounts> {
  const { impressions } = await hashAddresses(runtime, { impressions: parseImpressions(inputs) });
  return recordImpressions(runtime, impressions);
}

export const impressionRoutes = {
  recordImpressions: defineRoute({
    method: 'POST',
    path: '/v1/impressions',
    grant: 'record',
    servedBy: 'record',
    description: 'Record up to 1,000 displayed lists. A retry counts once',
    request: z.strictObject({ impressions: limitBatch(impressionInput) }),
    response: storedCounts,
    example: { impressions: [{ user: 'u1', ...EXAMPLE }] },
    handle: (runtime, { impressions }) => recordLiveImpressions(runtime, impressions),
  }),

  myRecordImpressions: defineRoute({
    method: 'POST',
    path: '/v1/me/impressions',
    grant: 'me',
    servedBy: 'record',
    description: "Record lists that were displayed to the token's subject",
    request: z.strictObject({ impressions: limitBatch(z.omit(impressionInput, { user: true })) }),
    response: storedCounts,
    example: { impressions: [EXAMPLE] },
    handle: (runtime, { impressions }, subject) =>
      recordLiveImpressions(
        runtime,
        impressions.map((impression) => ({ ...impression, user: subject })),
      ),
  }),
};
