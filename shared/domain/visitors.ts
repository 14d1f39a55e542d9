import { hash } from 'node:crypto';

/** The name of the cart attribute, or order metadata, in which a page passes its visitor id to the order. */
export const VISITOR_ATTRIBUTE = '_alsoliked_visitor';

/** A visitor id: 128 random bits that a browser generates and keeps. */
export const VISITOR_ID_PATTERN = /^[0-9a-f]{32}$/;

/**
 * Returns the user id under which a visitor's data is stored. It is a hash, so a browser cannot select an existing
 * user id, and an exported user id gives no access to the public routes.
 */
export function toVisitorUser(visitorId: string): string {
  return `visitor:${hash('sha256', visitorId)}`;
}

/** As `toVisitorUser`, for a value that a shopper controls. Returns undefined if it is not a visitor id. */
export function parseVisitorId(value: unknown): string | undefined {
  return typeof value === 'string' && VISITOR_ID_PATTERN.test(value) ? toVisitorUser(value) : undefined;
}

/** Whether `user` is in the namespace that is reserved for the results of `toVisitorUser`. */
export function isVisitorUser(user: string): boolean {
  return /^visitor:[0-9a-f]{64}$/.test(user);
}
