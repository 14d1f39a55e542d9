import { compareIds, type IdIndex } from '../../math/id-index.ts';
import { type NeighborList, NO_NEIGHBORS, type Ranking, toRanking } from '../../math/neighbor-list.ts';

/** The content neighbors of products that a model does not know. */
export interface NewItemLists {
  /** The length of a `content` list. Those of `neighborsById` are longer. */
  listLength: number;
  neighborsById: Map<string, Ranking>;
}

/** Adds new products to stored `content` lists. A cosine is symmetric, so each pair counts for both of its items. */
export class NewItemIndex {
  private readonly listLength: number;
  private readonly scoresById = new Map<string, Map<string, number>>();
  private readonly mergedLists = new Map<string, NeighborList>();

  constructor({ listLength, neighborsById }: NewItemLists) {
    this.listLength = listLength;
    for (const [id, { ids, score }] of neighborsById) {
      for (const [rank, neighborId] of ids.entries()) {
        this.scoresById.getOrInsertComputed(id, () => new Map()).set(neighborId, score[rank]);
        this.scoresById.getOrInsertComputed(neighborId, () => new Map()).set(id, score[rank]);
      }
    }
  }

  /** Returns the list of `id`, given its `storedList`. The indices of both refer to `items`, which may grow. */
  mergeList(id: string, storedList: NeighborList | undefined, items: IdIndex): NeighborList | undefined {
    const newScores = this.scoresById.get(id);
    if (!newScores) return storedList;
    return this.mergedLists.getOrInsertComputed(id, () => {
      const { ids, score } = toRanking(storedList ?? NO_NEIGHBORS, items.ids);
      const best = [...new Map([...ids.map((neighborId, rank) => [neighborId, score[rank]] as const), ...newScores])]
        .sort(([idA, scoreA], [idB, scoreB]) => scoreB - scoreA || compareIds(idA, idB))
        .slice(0, this.listLength);
      return {
        index: Int32Array.from(best, ([neighborId]) => items.add(neighborId)),
        score: Float32Array.from(best, ([, cosine]) => cosine),
      };
    });
  }
}
