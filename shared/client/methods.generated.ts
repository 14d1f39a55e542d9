// Generated from shared/api/routes by `node scripts/generate-routes.ts`. Do not edit.
// biome-ignore-all format: generated code

import type { AnswerOf } from '../api/route-types.ts';
import type { MethodArguments } from './method-arguments.ts';

export interface RouteMethods {
  /**
   * Record up to 1,000 events. A 200 means that all are stored; one invalid event rejects the request.
   *
   * `POST /v1/events`, with the record grant.
   *
   * @example
   * await client.record({ events: [{ user: 'u1', item: 'kettle', type: 'cart' }] });
   */
  record(...args: MethodArguments<'record'>): Promise<AnswerOf<'record'>>;

  /**
   * Record events for the token's subject. Purchases are rejected. A visitor is first merged into the subject.
   *
   * `POST /v1/me/events`, with a JWT.
   *
   * @example
   * await client.myRecord({ events: [{ item: 'kettle', type: 'view' }] });
   */
  myRecord(...args: MethodArguments<'myRecord'>): Promise<AnswerOf<'myRecord'>>;

  /**
   * Delete the purchases and refunds of cancelled orders, or of single lines.
   *
   * `POST /v1/orders/cancel`, with the record grant.
   *
   * @example
   * await client.cancelOrders({ orders: [{ user: 'u1', order: '1001' }] });
   */
  cancelOrders(...args: MethodArguments<'cancelOrders'>): Promise<AnswerOf<'cancelOrders'>>;

  /**
   * Record up to 1,000 displayed lists. A retry counts once.
   *
   * `POST /v1/impressions`, with the record grant.
   *
   * @example
   * await client.recordImpressions({ impressions: [{ user: 'u1', recommendationId: 'r1.home.mv0f4qo0.5f0c2a9d7b31', items: ['kettle', 'teapot'] }] });
   */
  recordImpressions(...args: MethodArguments<'recordImpressions'>): Promise<AnswerOf<'recordImpressions'>>;

  /**
   * Record lists that were displayed to the token's subject.
   *
   * `POST /v1/me/impressions`, with a JWT.
   *
   * @example
   * await client.myRecordImpressions({ impressions: [{ recommendationId: 'r1.home.mv0f4qo0.5f0c2a9d7b31', items: ['kettle', 'teapot'] }] });
   */
  myRecordImpressions(...args: MethodArguments<'myRecordImpressions'>): Promise<AnswerOf<'myRecordImpressions'>>;

  /**
   * Merge a visitor into an account. The visitor's later events are stored under the account.
   *
   * `POST /v1/users/merge`, with the record grant.
   *
   * @example
   * await client.merge({ from: 'visitor-7f3a', into: 'u1' });
   */
  merge(...args: MethodArguments<'merge'>): Promise<AnswerOf<'merge'>>;

  /**
   * Record who follows whom.
   *
   * `PUT /v1/connections`, with the record grant.
   */
  connect(...args: MethodArguments<'connect'>): Promise<AnswerOf<'connect'>>;

  /**
   * Stop a user following others.
   *
   * `DELETE /v1/connections`, with the record grant.
   */
  disconnect(...args: MethodArguments<'disconnect'>): Promise<AnswerOf<'disconnect'>>;

  /**
   * Recommend for a user, for a list of items, or for both.
   *
   * `GET /v1/recommendations`, with the read grant.
   *
   * @example
   * await client.recommendations({ user: 'u1', n: 4, filter: ['price<50'] });
   */
  recommendations(...args: MethodArguments<'recommendations'>): Promise<AnswerOf<'recommendations'>>;

  /**
   * List the items most similar to an item.
   *
   * `GET /v1/similar-items`, with the read grant.
   *
   * @example
   * await client.similarItems({ item: 'kettle', n: 4 });
   */
  similarItems(...args: MethodArguments<'similarItems'>): Promise<AnswerOf<'similarItems'>>;

  /**
   * List the users most similar to a user. Needs the user-based method.
   *
   * `GET /v1/similar-users`, with the read grant.
   */
  similarUsers(...args: MethodArguments<'similarUsers'>): Promise<AnswerOf<'similarUsers'>>;

  /**
   * List what is bought with a product or a cart, with the best pair's support, confidence and lift.
   *
   * `GET /v1/bought-together`, with the read grant.
   *
   * @example
   * await client.boughtTogether({ item: ['kettle', 'grinder'] });
   */
  boughtTogether(...args: MethodArguments<'boughtTogether'>): Promise<AnswerOf<'boughtTogether'>>;

  /**
   * List items by distinct users: of all time, or of the last days and one event type.
   *
   * `GET /v1/popular`, with the read grant.
   *
   * @example
   * await client.popular({ category: ['Coffee'] });
   */
  popular(...args: MethodArguments<'popular'>): Promise<AnswerOf<'popular'>>;

  /**
   * List the items that rose most in the last 7 days against the 28 before.
   *
   * `GET /v1/trending`, with the read grant.
   */
  trending(...args: MethodArguments<'trending'>): Promise<AnswerOf<'trending'>>;

  /**
   * List the items that a user bought, most likely to be needed first.
   *
   * `GET /v1/buy-again`, with the read grant.
   */
  buyAgain(...args: MethodArguments<'buyAgain'>): Promise<AnswerOf<'buyAgain'>>;

  /**
   * List the items that a user viewed, newest first.
   *
   * `GET /v1/recently-viewed`, with the read grant.
   */
  recentlyViewed(...args: MethodArguments<'recentlyViewed'>): Promise<AnswerOf<'recentlyViewed'>>;

  /**
   * List products by createdAt, newest first.
   *
   * `GET /v1/new-arrivals`, with the read grant.
   */
  newArrivals(...args: MethodArguments<'newArrivals'>): Promise<AnswerOf<'newArrivals'>>;

  /**
   * List the categories that a user likes most.
   *
   * `GET /v1/top-categories`, with the read grant.
   */
  topCategories(...args: MethodArguments<'topCategories'>): Promise<AnswerOf<'topCategories'>>;

  /**
   * Predict a user's ratings.
   *
   * `GET /v1/predictions`, with the read grant.
   */
  predictions(...args: MethodArguments<'predictions'>): Promise<AnswerOf<'predictions'>>;

  /**
   * Order the given items for a user, excluding hidden ones.
   *
   * `POST /v1/rerank`, with the read grant.
   *
   * @example
   * await client.rerank({ user: 'u1', items: ['kettle', 'grinder', 'scale'] });
   */
  rerank(...args: MethodArguments<'rerank'>): Promise<AnswerOf<'rerank'>>;

  /**
   * Recommend for the token's subject.
   *
   * `GET /v1/me/recommendations`, with a JWT.
   */
  myRecommendations(...args: MethodArguments<'myRecommendations'>): Promise<AnswerOf<'myRecommendations'>>;

  /**
   * List the items most similar to an item, for the token's subject.
   *
   * `GET /v1/me/similar-items`, with a JWT.
   */
  mySimilarItems(...args: MethodArguments<'mySimilarItems'>): Promise<AnswerOf<'mySimilarItems'>>;

  /**
   * List what is bought with a product or a cart, for the token's subject.
   *
   * `GET /v1/me/bought-together`, with a JWT.
   */
  myBoughtTogether(...args: MethodArguments<'myBoughtTogether'>): Promise<AnswerOf<'myBoughtTogether'>>;

  /**
   * List popular items for the token's subject.
   *
   * `GET /v1/me/popular`, with a JWT.
   */
  myPopular(...args: MethodArguments<'myPopular'>): Promise<AnswerOf<'myPopular'>>;

  /**
   * List trending items for the token's subject.
   *
   * `GET /v1/me/trending`, with a JWT.
   */
  myTrending(...args: MethodArguments<'myTrending'>): Promise<AnswerOf<'myTrending'>>;

  /**
   * List the items that the token's subject bought, most likely to be needed first.
   *
   * `GET /v1/me/buy-again`, with a JWT.
   */
  myBuyAgain(...args: MethodArguments<'myBuyAgain'>): Promise<AnswerOf<'myBuyAgain'>>;

  /**
   * List the items that the token's subject viewed, newest first.
   *
   * `GET /v1/me/recently-viewed`, with a JWT.
   */
  myRecentlyViewed(...args: MethodArguments<'myRecentlyViewed'>): Promise<AnswerOf<'myRecentlyViewed'>>;

  /**
   * List the newest products that the token's subject has not seen.
   *
   * `GET /v1/me/new-arrivals`, with a JWT.
   */
  myNewArrivals(...args: MethodArguments<'myNewArrivals'>): Promise<AnswerOf<'myNewArrivals'>>;

  /**
   * List the categories that the token's subject likes most.
   *
   * `GET /v1/me/top-categories`, with a JWT.
   */
  myTopCategories(...args: MethodArguments<'myTopCategories'>): Promise<AnswerOf<'myTopCategories'>>;

  /**
   * Predict ratings for the token's subject.
   *
   * `GET /v1/me/predictions`, with a JWT.
   */
  myPredictions(...args: MethodArguments<'myPredictions'>): Promise<AnswerOf<'myPredictions'>>;

  /**
   * Order the given items for the token's subject.
   *
   * `POST /v1/me/rerank`, with a JWT.
   */
  myRerank(...args: MethodArguments<'myRerank'>): Promise<AnswerOf<'myRerank'>>;

  /**
   * Fill the placements of a page, with no item twice.
   *
   * `GET /v1/lists`, with the read grant.
   *
   * @example
   * await client.lists({ placement: ['home'], user: 'u1' });
   */
  lists(...args: MethodArguments<'lists'>): Promise<AnswerOf<'lists'>>;

  /**
   * Build the list of an unsaved placement, for any user, item, time and variant.
   *
   * `POST /v1/lists/preview`, with the read grant.
   *
   * @example
   * await client.previewList({ placement: { id: 'home', type: 'popular', pins: [{ item: 'kettle', position: 1 }] }, user: 'u1' });
   */
  previewList(...args: MethodArguments<'previewList'>): Promise<AnswerOf<'previewList'>>;

  /**
   * Fill the placements of a page for the token's subject.
   *
   * `GET /v1/me/lists`, with a JWT.
   */
  myLists(...args: MethodArguments<'myLists'>): Promise<AnswerOf<'myLists'>>;

  /**
   * Serve the widget's lists for the token's subject, as /v1/public/lists does for a visitor.
   *
   * `GET /v1/me/page`, with a JWT.
   */
  myPage(...args: MethodArguments<'myPage'>): Promise<AnswerOf<'myPage'>>;

  /**
   * Create or replace placements, all or none. A stale revision gets 409. They are live within 5 seconds.
   *
   * `PUT /v1/placements`, with the catalog grant.
   *
   * @example
   * await client.putPlacements({ placements: [{ id: 'home', type: 'recommendations', parameters: { n: 8 } }] });
   */
  putPlacements(...args: MethodArguments<'putPlacements'>): Promise<AnswerOf<'putPlacements'>>;

  /**
   * Read the given placements, or all, with their revisions and their experiments' runs.
   *
   * `GET /v1/placements`, with the catalog grant.
   */
  getPlacements(...args: MethodArguments<'getPlacements'>): Promise<AnswerOf<'getPlacements'>>;

  /**
   * Delete placements, and count those that existed.
   *
   * `DELETE /v1/placements`, with the catalog grant.
   */
  deletePlacements(...args: MethodArguments<'deletePlacements'>): Promise<AnswerOf<'deletePlacements'>>;

  /**
   * End an experiment by making one of its variants the placement.
   *
   * `POST /v1/placements/adopt`, with the catalog grant.
   *
   * @example
   * await client.adoptVariant({ placement: 'home', variant: 'personal' });
   */
  adoptVariant(...args: MethodArguments<'adoptVariant'>): Promise<AnswerOf<'adoptVariant'>>;

  /**
   * Read the API's OpenAPI document.
   *
   * `GET /openapi.json`, with the read grant.
   */
  openapi(...args: MethodArguments<'openapi'>): Promise<AnswerOf<'openapi'>>;

  /**
   * Add or change up to 1,000 items. A field given replaces that field, null clears it, and the others stay.
   *
   * `PUT /v1/items`, with the catalog grant.
   *
   * @example
   * await client.putItems({ items: [{ id: 'kettle', title: 'Gooseneck kettle', attributes: { price: 49 } }] });
   */
  putItems(...args: MethodArguments<'putItems'>): Promise<AnswerOf<'putItems'>>;

  /**
   * As PUT, but merges attributes and data key by key. A null value removes the key.
   *
   * `PATCH /v1/items`, with the catalog grant.
   *
   * @example
   * await client.patchItems({ items: [{ id: 'kettle', attributes: { price: 39 } }] });
   */
  patchItems(...args: MethodArguments<'patchItems'>): Promise<AnswerOf<'patchItems'>>;

  /**
   * Read items by id, with whether each is listed; or search ids and titles, best match first.
   *
   * `GET /v1/items`, with the catalog grant.
   */
  getItems(...args: MethodArguments<'getItems'>): Promise<AnswerOf<'getItems'>>;

  /**
   * Delete items, and count those that existed. They leave every list within 5 seconds.
   *
   * `DELETE /v1/items`, with the catalog grant.
   */
  deleteItems(...args: MethodArguments<'deleteItems'>): Promise<AnswerOf<'deleteItems'>>;

  /**
   * Read all that is stored on a user, in pages.
   *
   * `GET /v1/users`, with the admin grant.
   */
  getUser(...args: MethodArguments<'getUser'>): Promise<AnswerOf<'getUser'>>;

  /**
   * Erase a user, merged ids included, and count the deleted events.
   *
   * `DELETE /v1/users`, with the admin grant.
   *
   * @example
   * await client.eraseUser({ user: 'u1' });
   */
  eraseUser(...args: MethodArguments<'eraseUser'>): Promise<AnswerOf<'eraseUser'>>;

  /**
   * Read everything, in pages. A page may be empty; the last has no cursor.
   *
   * `GET /v1/export`, with the admin grant.
   */
  export(...args: MethodArguments<'export'>): Promise<AnswerOf<'export'>>;

  /**
   * Record events from a file: one with no time stays undated.
   *
   * `POST /v1/import`, with the admin grant.
   */
  import(...args: MethodArguments<'import'>): Promise<AnswerOf<'import'>>;

  /**
   * Delete exactly these events and connections, and count those that existed.
   *
   * `POST /v1/import/undo`, with the admin grant.
   */
  undoImport(...args: MethodArguments<'undoImport'>): Promise<AnswerOf<'undoImport'>>;

  /**
   * Request a rebuild. The new model will have a version above `after`.
   *
   * `POST /v1/rebuild`, with the admin grant.
   */
  rebuild(...args: MethodArguments<'rebuild'>): Promise<AnswerOf<'rebuild'>>;

  /**
   * Restore the previous model, and pin it until a rebuild is requested. With `version`, only if that is the previous model.
   *
   * `POST /v1/rollback`, with the admin grant.
   */
  rollback(...args: MethodArguments<'rollback'>): Promise<AnswerOf<'rollback'>>;

  /**
   * Read the live model, the state of the rebuild, counts by `via`, and the settings.
   *
   * `GET /v1/status`, with the admin grant.
   */
  status(...args: MethodArguments<'status'>): Promise<AnswerOf<'status'>>;

  /**
   * Report impressions, clicks and attributed revenue by placement and UTC day, as of the last rebuild.
   *
   * `GET /v1/reports/placements`, with the admin grant.
   *
   * @example
   * await client.placementReport({ from: '2027-01-01', to: '2027-01-31' });
   */
  placementReport(...args: MethodArguments<'placementReport'>): Promise<AnswerOf<'placementReport'>>;

  /**
   * Compare an experiment's variants by conversion and revenue per exposed user, as of the last rebuild.
   *
   * `GET /v1/reports/experiments`, with the admin grant.
   *
   * @example
   * await client.experimentReport({ experiment: 'home-1' });
   */
  experimentReport(...args: MethodArguments<'experimentReport'>): Promise<AnswerOf<'experimentReport'>>;
}
