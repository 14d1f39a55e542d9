import type { Catalog } from '../domain/catalog/catalog.ts';
import { quote } from '../domain/errors.ts';
import type { Result } from '../serving/list.ts';
import { MergedVisitorError } from './identity.ts';
import type { Runtime } from './runtime.ts';
import { type ServedList, servePlacements } from './serve-placements.ts';

/** One list of a page. `items` is the session or the cart, and its last entry is the item in view. */
export interface ListRequest {
  placement: string;
  items: string[];
}

/** All that a browser learns of an item. A score, a source or an explanation would reveal boosted attributes. */
type BrowserItem = Pick<Result, 'id' | 'title' | 'data'> & { price?: number };

interface BrowserList {
  placement: string;
  recommendationId?: string;
  items: BrowserItem[];
  error?: string;
}

interface BrowserPage {
  /** In the order of the requests. */
  lists: BrowserList[];
  /** The visitor id has been merged into an account, and the lists are those for nobody. */
  visitorRetired?: true;
}

/** Returns the item's own `price` attribute, or else the lowest of its listed variants. */
function getDisplayPrice(catalog: Catalog, id: string): number | undefined {
  let lowestPrice: number | undefined;
  for (const entry of catalog.getFamily(id)) {
    const price = entry.attributes?.price;
    if (typeof price !== 'number' || catalog.getUnlistedReason(entry.id)) continue;
    if (entry.id === id) return price;
    lowestPrice = Math.min(lowestPrice ?? price, price);
  }
  return lowestPrice;
}

function toBrowserList(catalog: Catalog, { placement, recommendationId, items, error }: ServedList): BrowserList {
  return {
    placement,
    recommendationId,
    items: items.map(({ id, title, data }) => ({ id, title, price: getDisplayPrice(catalog, id), data })),
    // The original message can quote the placement's conditions.
    error: error && `placement ${quote(placement)} cannot be built for this request: it may need an item or a user`,
  };
}

/** Serves the lists of a page. Lists with equal `items` are built together, and no product is in two lists. */
export async function serveBrowserPage(runtime: Runtime, requests: ListRequest[], user?: string): Promise<BrowserPage> {
  const [{ placements }, catalog] = await Promise.all([runtime.currentPlacements.get(), runtime.currentCatalog.get()]);
  const knownRequests = requests.filter(({ placement }) => placements.has(placement));
  const listByRequest = new Map<ListRequest, ServedList | undefined>();
  const exclude: string[] = [];
  for (const group of Map.groupBy(knownRequests, ({ items }) => JSON.stringify(items)).values()) {
    const item = group[0].items.length > 0 ? group[0].items : undefined;
    const placement = group.map((request) => request.placement);
    const { lists } = await servePlacements(runtime, { placement, item, user, exclude });
    for (const request of group)
      listByRequest.set(
        request,
        lists.find((list) => list.placement === request.placement),
      );
    exclude.push(...lists.flatMap(({ items }) => items.map(({ id }) => id)));
  }
  return {
    lists: requests.map((request) => {
      const { placement } = request;
      const list = listByRequest.get(request);
      return list
        ? toBrowserList(catalog, list)
        : { placement, items: [], error: `placement ${quote(placement)} does not exist` };
    }),
  };
}

/** As `serveBrowserPage`, from the visitor's own history only: never from that of an account it was merged into. */
export async function serveVisitorPage(
  runtime: Runtime,
  requests: ListRequest[],
  visitor: string,
): Promise<BrowserPage> {
  try {
    return await serveBrowserPage({ ...runtime, isVisitorRequest: true }, requests, visitor);
  } catch (error) {
    if (!(error instanceof MergedVisitorError)) throw error;
    return { ...(await serveBrowserPage(runtime, requests)), visitorRetired: true };
  }
}
