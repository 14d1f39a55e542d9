import { NewItemIndex } from '../algorithms/content/new-item-index.ts';
import type { ItemRow } from '../algorithms/model-rows.ts';
import { type ActivityTable, addActivityDelta } from '../dataset/activity.ts';
import type { IdIndex } from '../math/id-index.ts';
import type { Ranking } from '../math/neighbor-list.ts';
import type { RefreshState } from './control.ts';
import type { PopularityRefresh } from './refresh-codec.ts';
import type { Stores } from './stores.ts';

type OverlayStores = Pick<Stores, 'popularityRefreshStore' | 'contentRefreshStore'>;
/** `checkedAt` is the control row's. */
type OverlayState = RefreshState & { checkedAt: number | undefined };

/** What refreshes had added to one model in one state of the control row. An unreadable document adds nothing. */
export class ModelOverlay {
  private readonly stores: OverlayStores;
  private readonly state: OverlayState;
  private readonly newItems?: NewItemIndex;
  private readonly activityByType = new Map<string, ActivityTable>();
  /** Absent until it is first needed. */
  private popularity?: { value: PopularityRefresh | undefined };

  private constructor(stores: OverlayStores, state: OverlayState, newItems: NewItemIndex | undefined) {
    this.stores = stores;
    this.state = state;
    this.newItems = newItems;
  }

  /** Returns `previous`, an overlay of the same model, if it is still current. Reads only new content neighbors. */
  static async load(stores: OverlayStores, state: OverlayState, previous?: ModelOverlay): Promise<ModelOverlay> {
    const isUnchanged = (name: keyof OverlayState): boolean => previous?.state[name] === state[name];
    if (previous && (['contentAt', 'popularityAt', 'checkedAt'] as const).every(isUnchanged)) return previous;
    if (isUnchanged('contentAt')) return new ModelOverlay(stores, state, previous?.newItems);
    const content = await stores.contentRefreshStore.readIfIntact();
    return new ModelOverlay(stores, state, content?.version === state.version ? new NewItemIndex(content) : undefined);
  }

  get hasContent(): boolean {
    return this.newItems !== undefined;
  }

  /** Returns the row of `id` with new products in its `content` list. */
  addContentNeighbors(id: string, row: ItemRow, items: IdIndex): ItemRow {
    const content = this.newItems?.mergeList(id, row.content, items);
    return content === row.content ? row : { ...row, content };
  }

  async readTrending(): Promise<Ranking | undefined> {
    return (await this.readPopularity())?.trending;
  }

  /** Returns the model's `table` for `type`, with the changes since the rebuild. */
  async addActivity(type: string, table: ActivityTable): Promise<ActivityTable> {
    const delta = (await this.readPopularity())?.activityDelta.get(type);
    return delta ? this.activityByType.getOrInsertComputed(type, () => addActivityDelta(table, delta)) : table;
  }

  private async readPopularity(): Promise<PopularityRefresh | undefined> {
    const { popularityAt = 0, checkedAt = 0 } = this.state;
    if (popularityAt <= checkedAt) return undefined;
    this.popularity ??= { value: await this.stores.popularityRefreshStore.readIfIntact() };
    return this.popularity.value?.startTime === checkedAt ? this.popularity.value : undefined;
  }
}
