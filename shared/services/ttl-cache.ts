import { runWithDeadline } from '../storage/deadline.ts';
import { UnavailableError } from '../storage/errors.ts';

/** A change is promised to reach every process within 5 seconds. The remainder allows for DynamoDB's replication lag. */
const TTL_MS = 3000;
/** While DynamoDB is unavailable, a value is served until it is this old. */
const MAX_STALE_MS = 5 * 60_000;
/** With a stale value to fall back on, a slow refresh is abandoned early. */
const REFRESH_TIMEOUT_MS = 5000;
const LOAD_TIMEOUT_MS = 30_000;

/** `isConsistent` is false for a periodic refresh, which may use eventually consistent reads. */
type Loader<Value> = (isConsistent: boolean) => Promise<Value>;

interface Entry<Value> {
  /** When the load started. */
  loadedAt: number;
  value: Value;
}

function isYoungerThan({ loadedAt }: Entry<unknown>, maxAgeMs: number): boolean {
  return Math.abs(Date.now() - loadedAt) < maxAgeMs;
}

/** Caches one value, with stale-if-error. It is refreshed on the request path, because Lambda freezes timers. */
export class TtlCache<Value> {
  private readonly load: Loader<Value>;
  private readonly onStale: (error: UnavailableError) => void;
  private current?: Entry<Promise<Value>>;
  private lastLoaded?: Entry<Value>;

  constructor(load: Loader<Value>, onStale: (error: UnavailableError) => void) {
    this.load = load;
    this.onStale = onStale;
  }

  get(): Promise<Value> {
    if (this.current && isYoungerThan(this.current, TTL_MS)) return this.current.value;
    const loadedAt = Date.now();
    const fallback = this.lastLoaded && isYoungerThan(this.lastLoaded, MAX_STALE_MS) ? this.lastLoaded : undefined;
    // Concurrent requests share the load, so it has a deadline of its own.
    const timeoutMs = fallback ? REFRESH_TIMEOUT_MS : LOAD_TIMEOUT_MS;
    const value: Promise<Value> = runWithDeadline(timeoutMs, () => this.load(fallback === undefined)).then(
      (loaded) => {
        if (this.current?.value === value) this.lastLoaded = { loadedAt, value: loaded };
        return loaded;
      },
      (error) => {
        const canServeStale = fallback !== undefined && error instanceof UnavailableError;
        if (this.current?.value === value) this.current = canServeStale ? { loadedAt: Date.now(), value } : undefined;
        if (!canServeStale) throw error;
        this.onStale(error);
        return fallback.value;
      },
    );
    this.current = { loadedAt, value };
    return value;
  }

  /** Discards a value that is known to be outdated, so that it is not served as a fallback either. */
  expire(): void {
    this.current = undefined;
    this.lastLoaded = undefined;
  }
}
