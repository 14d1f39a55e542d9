import { createHmac, timingSafeEqual } from 'node:crypto';
import * as z from 'zod/mini';
import { isPlaceholderId } from '../../domain/connections.ts';
import { DAY_MS, LIMITS } from '../../domain/limits.ts';
import { idParameter } from '../../domain/list-queries.ts';
import { isVisitorUser } from '../../domain/visitors.ts';
import type { PublicAccess } from '../../services/public-access.ts';
import { HttpError } from '../http.ts';
import { visitorInput } from '../schemas.ts';

/** The fields with which a page identifies its visitor or its signed-in customer. */
export const identityInput = z.object({
  visitor: z.optional(visitorInput),
  user: z.optional(idParameter),
  expires: z.optional(z.union([z.string(), z.int()], 'must be a time in epoch seconds')),
  signature: z.optional(z.string()),
});

const SHA256_HEX = /^[0-9a-f]{64}$/i;

/** Returns `user` if the shop has signed it, and undefined if the input has none. Throws a 401 otherwise. */
export async function verifySignedUser(
  { readUserSecret }: PublicAccess,
  { user, expires = '', signature = '' }: z.output<typeof identityInput>,
): Promise<string | undefined> {
  if (user === undefined) return undefined;
  if (!readUserSecret) throw new HttpError(401, 'user is not accepted, because publicAccess.userSecret is not set');
  // Digits only, so that no part of a signed user id can be moved into `expires`.
  const remainingMs = /^\d+$/.test(String(expires)) ? Number(expires) * 1000 - Date.now() : 0;
  if (remainingMs <= 0 || remainingMs > LIMITS.signatureDays * DAY_MS) {
    throw new HttpError(401, `expires must be a time in epoch seconds within the next ${LIMITS.signatureDays} days`);
  }
  const expected = createHmac('sha256', await readUserSecret())
    .update(`alsoliked:${expires}:${user}`)
    .digest();
  if (!SHA256_HEX.test(signature) || !timingSafeEqual(expected, Buffer.from(signature, 'hex'))) {
    throw new HttpError(401, 'signature must be the hex HMAC-SHA256 of alsoliked:EXPIRES:USER');
  }
  if (isVisitorUser(user) || isPlaceholderId(user)) {
    throw new HttpError(401, "user must be an account's id, not a visitor's or a placeholder");
  }
  return user;
}
