/** The strength of each kind of engagement, where a like is 1. */
export const BUILT_IN_WEIGHTS: Record<string, number> = {
  view: 0.2,
  wishlist: 0.5,
  cart: 0.7,
  watch: 1,
  purchase: 1,
  like: 1,
};

/** Explicit feedback and cancellation types, which have no weight. */
export const UNWEIGHTED_TYPES = ['rating', 'dislike', 'undo', 'remove_from_cart'];

const SPELLINGS: Record<string, string[]> = {
  view: [
    'viewed',
    'click',
    'clicked',
    'viewitem',
    'selectitem',
    'productviewed',
    'productview',
    'detailview',
    'pageview',
    'read',
  ],
  wishlist: ['addtowishlist', 'bookmark', 'save', 'saved'],
  cart: ['addtocart', 'addedtocart', 'productadded', 'addtobasket', 'begincheckout'],
  remove_from_cart: ['removefromcart', 'productremoved', 'removefrombasket'],
  watch: ['watched', 'play', 'played', 'listen'],
  purchase: ['purchased', 'transaction', 'buy', 'bought', 'order', 'ordered', 'ordercompleted'],
  like: ['liked', 'favorite', 'favourite', 'star', 'thumbsup', 'upvote'],
  dislike: ['disliked', 'thumbsdown', 'downvote'],
  undo: ['unlike'],
  rating: ['rate', 'rated', 'review'],
};

const SYNONYMS = new Map(
  Object.entries(SPELLINGS).flatMap(([type, others]) => [type, ...others].map((name) => [name, type] as const)),
);

/** The stored name of a type, whatever its letter case, separators or synonym. */
export function normalizeEventType(name: string): string {
  const known = SYNONYMS.get(name);
  if (known) return known;
  const words = name
    .trim()
    .toLowerCase()
    .split(/[\s_-]+/);
  return SYNONYMS.get(words.join('')) ?? words.join('_');
}
