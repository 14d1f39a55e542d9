import { configuration, isSignedIn } from './configuration.ts';

const STORAGE_KEY = 'alsoliked:visitor';

/** The id of this page view, which is all there is if the browser denies access to `localStorage`. */
let pageVisitorId: string | undefined;
let publishedId: string | null | undefined;

/** Returns the stored id without creating one. Storage is read on every call, because other tabs can replace the id. */
export function readVisitorId(): string | undefined {
  try {
    return localStorage.getItem(STORAGE_KEY)?.match(/^[0-9a-f]{32}$/)?.[0] ?? pageVisitorId;
  } catch {
    return pageVisitorId;
  }
}

function writeVisitorId(id: string | undefined): void {
  pageVisitorId = undefined;
  try {
    if (id) localStorage.setItem(STORAGE_KEY, id);
    else localStorage.removeItem(STORAGE_KEY);
  } catch {
    pageVisitorId = id;
  }
}

/** Deletes the stored id. With `expectedId`, only if no other request or tab has replaced it. */
export function deleteVisitorId(expectedId?: string): void {
  if (!expectedId || readVisitorId() === expectedId) writeVisitorId(undefined);
}

/**
 * Returns the visitor id, for a cart attribute, and creates it if necessary. There is none before consent, or for a
 * signed-in customer. Each change dispatches `alsoliked:visitor` on `document`, with the id or null as its `detail`.
 */
export function getVisitorId(): string | undefined {
  let id: string | undefined;
  if (configuration.consent && !isSignedIn()) {
    id = readVisitorId();
    if (!id) {
      id = Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join(
        '',
      );
      writeVisitorId(id);
    }
  }
  if (publishedId !== (id ?? null)) {
    publishedId = id ?? null;
    document.dispatchEvent(new CustomEvent('alsoliked:visitor', { detail: publishedId }));
  }
  return id;
}
