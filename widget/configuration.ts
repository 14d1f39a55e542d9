/** A user id that the shop's server has signed. */
export interface SignedUser {
  id: string;
  /** In epoch seconds, at most 31 days ahead. */
  expires: number | string;
  /** The hex HMAC-SHA256 of `alsoliked:EXPIRES:ID`, keyed by `publicAccess.userSecret`. */
  signature: string;
}

/** The options of `configure`. */
export interface Configuration {
  /** The API's base URL. The script tag's own URL sets it. */
  url?: string;
  /** Until true, no id is stored or read and no event is sent. False deletes the stored id. */
  consent?: boolean;
  /** The signed-in customer. */
  user?: SignedUser | null;
  /** The signed-in customer's JWT, for the `/v1/me` routes. It takes precedence over `user`. */
  token?: string | null;
  /** The ISO 4217 code with which prices are formatted. */
  currency?: string;
  /** The link of an item that has no `data.url`, with `{id}` as a placeholder. */
  itemUrl?: string;
}

/** The page's configuration, shared by all its elements. */
export const configuration: Configuration = {};

export function isSignedIn(): boolean {
  return Boolean(configuration.token || configuration.user);
}
