/** What a `recommendationId` says about its list. Each string is 1 to 48 letters, digits, `_` or `-`. */
export interface ListOrigin {
  placement: string;
  /** The key of the experiment's run. Present exactly when `variant` is. */
  experimentRun?: string;
  variant?: string;
  /** When the list was served, in epoch milliseconds. */
  servedAt: number;
}

const RECOMMENDATION_ID = /^r1\.([\w-]{1,48})(?:\.([\w-]{1,48})\.([\w-]{1,48}))?\.([\da-z]{1,9})\.[\da-f]{12}$/;

/** Creates a unique id that describes its list, so that serving stores nothing. `servedAt` defaults to now. */
export function encodeRecommendationId(origin: Omit<ListOrigin, 'servedAt'> & { servedAt?: number }): string {
  const { placement, experimentRun, variant, servedAt = Date.now() } = origin;
  const assignment = experimentRun === undefined || variant === undefined ? [] : [experimentRun, variant];
  const nonce = crypto.randomUUID().slice(-12);
  return ['r1', placement, ...assignment, Math.floor(servedAt).toString(36), nonce].join('.');
}

/** Returns undefined if `id` is not the output of `encodeRecommendationId`. */
export function decodeRecommendationId(id: string): ListOrigin | undefined {
  const match = RECOMMENDATION_ID.exec(id);
  if (!match) return undefined;
  const [, placement, experimentRun, variant, time] = match;
  return { placement, experimentRun, variant, servedAt: Number.parseInt(time, 36) };
}
