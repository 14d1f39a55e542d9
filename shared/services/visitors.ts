import { mergeUsers } from './merge.ts';
import type { Runtime } from './runtime.ts';
import { hashAddresses } from './user-ids.ts';

/** Whether the visitor was ever merged or erased. What it sends could then be stored under an account, or be lost. */
export async function isVisitorRetired({ markers }: Runtime, visitor: string): Promise<boolean> {
  const ownership = (await markers.readOwnerships([visitor])).get(visitor);
  return ownership !== undefined && (ownership.changes.length > 0 || ownership.erasedUntil !== undefined);
}

/** Merges a visitor who has signed in into `account`. Repeating it completes an interrupted merge. */
export async function mergeVisitor(runtime: Runtime, visitor: string, account: string): Promise<void> {
  const { merges } = await hashAddresses(runtime, { merges: [{ from: visitor, into: account }] });
  await mergeUsers(runtime, merges[0]);
}
