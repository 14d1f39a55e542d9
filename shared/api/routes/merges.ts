import * as z from 'zod/mini';
import { isPlaceholderId, toMerge } from '../../domain/connections.ts';
import { InputError, quote } from '../../domain/errors.ts';
import { mergeUsers } from '../../services/merge.ts';
import { hashAddresses } from '../../services/user-ids.ts';
import { defineRoute } from '../route.ts';
import { mergeInput } from '../schemas.ts';

export const mergeRoutes = {
  merge: defineRoute({
    method: 'POST',
    path: '/v1/users/merge',
    grant: 'record',
    servedBy: 'record',
    description: "Merge a visitor into an account. The visitor's later events are stored under the account",
    request: mergeInput,
    response: z.object({ merged: z.boolean() }),
    example: { from: 'visitor-7f3a', into: 'u1' },
    async handle(runtime, input) {
      for (const field of ['from', 'into'] as const) {
        if (!isPlaceholderId(input[field])) continue;
        throw new InputError(
          `${field} is ${quote(input[field])}, a placeholder that unrelated visitors would share: send a real id`,
          field,
        );
      }
      const { merges } = await hashAddresses(runtime, { merges: [toMerge(input)] });
      return { merged: await mergeUsers(runtime, merges[0]) };
    },
  }),
};
