// A custom pixel that records changes to the cart. Paste it under Settings > Customer events. See docs/shopify.md.
// Shopify provides `analytics` and `browser`.

const API_URL = 'ALSOLIKED_URL';

/** Returns the id that orders give a variant: its SKU, or else its name. */
function getItemId({ sku, title, untranslatedTitle, product }) {
  const variantTitle = untranslatedTitle ?? title;
  const titles = [product.untranslatedTitle ?? product.title, variantTitle === 'Default Title' ? '' : variantTitle];
  return sku || titles.filter(Boolean).join(' - ');
}

/** The theme snippet stores a signed customer or a visitor id, and neither without consent. */
async function readIdentity() {
  const signedUser = await browser.sessionStorage.getItem('alsoliked:user');
  if (signedUser) return JSON.parse(signedUser);
  const visitor = await browser.localStorage.getItem('alsoliked:visitor');
  return visitor ? { visitor } : undefined;
}

async function recordCartEvent(type, { cartLine }) {
  const identity = await readIdentity();
  if (!identity || !cartLine) return;
  const body = JSON.stringify({ ...identity, events: [{ type, item: getItemId(cartLine.merchandise) }] });
  await fetch(`${API_URL}/v1/public/events`, { method: 'POST', body, keepalive: true });
}

analytics.subscribe('product_added_to_cart', ({ data }) => recordCartEvent('cart', data));
analytics.subscribe('product_removed_from_cart', ({ data }) => recordCartEvent('remove_from_cart', data));
