// The entry point of /v1/public/widget.js, which takes its configuration from its own script tag.

import { configure, getVisitorId, track } from './index.ts';

const SCRIPT_PATH = '/v1/public/widget.js';

function initializeWidget(script: HTMLScriptElement): void {
  const { consent, user, expires = '', signature = '', currency, itemUrl, view } = script.dataset;
  Object.assign(window, { alsoliked: { configure, getVisitorId, track } });
  configure({
    url: script.src.split(SCRIPT_PATH)[0],
    // Without consent at render time the stored id is kept, since a consent manager may report consent later.
    consent: consent === '' || consent === 'true' || undefined,
    user: user ? { id: user, expires, signature } : null,
    currency,
    itemUrl,
  });
  if (view) track({ type: 'view', item: view });
  document.dispatchEvent(new Event('alsoliked:ready'));
}

// `currentScript` is null in a module script. A second copy of the tag has no effect.
const script = document.currentScript ?? document.querySelector(`script[src*="${SCRIPT_PATH}"]`);
if (script instanceof HTMLScriptElement && !Object.hasOwn(window, 'alsoliked')) initializeWidget(script);
