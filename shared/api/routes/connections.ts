import * as z from 'zod/mini';
import { idListParameter, idParameter } from '../../domain/list-queries.ts';
import { recordConnections } from '../../services/record.ts';
import { removeConnections } from '../../services/remove.ts';
import { hashAddresses } from '../../services/user-ids.ts';
import { defineRoute } from '../route.ts';
import { COMMON_PARAMETERS, connectionBatch, removedCount, storedCounts } from '../schemas.ts';

export const connectionRoutes = {
  connect: defineRoute({
    method: 'PUT',
    path: '/v1/connections',
    grant: 'record',
    servedBy: 'record',
    description: 'Record who follows whom',
    request: z.strictObject({ connections: connectionBatch }),
    response: storedCounts,
    handle: async (runtime, input) => recordConnections(runtime, (await hashAddresses(runtime, input)).connections),
  }),

  disconnect: defineRoute({
    method: 'DELETE',
    path: '/v1/connections',
    grant: 'record',
    servedBy: 'record',
    description: 'Stop a user following others',
    request: z.strictObject({ user: idParameter, friend: idListParameter.check(z.minLength(1)) }),
    parameters: { ...COMMON_PARAMETERS, friend: 'A user who is followed' },
    response: removedCount,
    async handle(runtime, { user, friend: friends }) {
      const { connections } = await hashAddresses(runtime, {
        connections: friends.map((friend) => ({ user, friend })),
      });
      return { removed: await removeConnections(runtime, connections) };
    },
  }),
};
