/** Meanings of body fields, by field name. */
const FIELD_DESCRIPTIONS: Record<string, string> = {
  user: "The user's id. An e-mail address is stored as its hash",
  item: 'The id of a product or of a variant',
  type: 'One of the event types on this page. The default is rating with a rating, purchase with an order, or else like',
  rating: 'A number on the ratingScale setting',
  seconds: 'How long a view lasted',
  quantity: 'Units bought. A negative quantity is a refund',
  price: "The unit price, in the shop's reporting currency",
  order: "The order's id. Purchases with the same id were bought together",
  at: 'When it happened: ISO 8601, or epoch seconds or milliseconds',
  via: 'A label for the list that led to the event, such as home',
  recommendationId: 'The id of the list that led to the event',
  friend: 'The user who is followed',
  from: "The visitor's id",
  into: "The account's id",
  id: "The item's id",
  title: 'Returned in lists, and compared for content similarity',
  parent: 'The product that this item is a variant of',
  categories: 'Names, or paths such as Clothing > Men > Shirts',
  attributes: 'Values for filters, boosts and content similarity',
  data: 'Any JSON. It is returned with the item and never compared',
  hidden: 'true keeps the item out of every list',
  createdAt: 'When the item was added to the shop',
  items: 'The ids to put in order',
  placement: "The placement's id",
  variant: "The id of a variant in the placement's experiment",
  revision: 'The revision that you edited. If another is stored, the request is rejected with 409',
  version: 'The model version that you expect to restore',
  overwrite: 'false leaves records that already exist unchanged',
  score: 'Comparable only within one list and one source',
  source: 'What produced the result, such as collaborative, content or popular',
  because: "The user's items that contributed most to the result",
  support: 'Orders that contain both items',
  confidence: "The share of the given item's orders that contain the result",
  lift: 'confidence divided by the share of all orders that contain the result',
  model: 'The model that the response came from. null before the first rebuild',
  cursor: 'Present when there is another page. Send it back to get that page',
  stored: 'Records written',
  skipped: 'Records of erased users, or older than retentionDays',
  removed: 'Records that existed and were deleted',
};

/** Meanings of the fields whose name has another meaning elsewhere, by path. */
const PATH_DESCRIPTIONS: Record<string, string> = {
  'placements[].id': "The placement's id",
  'placements[].type': "The last segment of a list's route, such as popular",
  'variants[].id': "The variant's id",
  'variants[].lift': "The variant's metrics minus the baseline's",
  'categories[].id': "The category's name",
  'impressions[].items': 'The ids that were displayed',
  'impressions[].recommendationId': 'The id of the list that was displayed',
};

export function getFieldDescription(path: string): string | undefined {
  return PATH_DESCRIPTIONS[path] ?? FIELD_DESCRIPTIONS[path.slice(path.lastIndexOf('.') + 1)];
}

export const EVENT_TYPE_DESCRIPTIONS: Record<string, string> = {
  view: 'Opened the item. A long view counts for more',
  wishlist: 'Saved the item for later',
  cart: 'Added the item to the cart',
  watch: 'Watched, played or listened to the item',
  purchase: 'Bought the item',
  like: 'Liked the item',
  rating: 'Rated the item. The newest rating, like or dislike counts',
  dislike: 'Disliked the item, which is never listed for this user again',
  undo: "Cancels the user's earlier events on the item",
  remove_from_cart: 'Cancels an earlier cart event',
  refund: 'Cancels a purchase, in full or in part. Stored as a purchase with a negative quantity',
};
