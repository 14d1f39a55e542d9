import type { Scored } from '../algorithms/candidates.ts';
import type { ServingContext } from '../algorithms/serving-context.ts';
import type { Task } from '../algorithms/task.ts';
import { readUserNeighbors } from '../algorithms/user-knn.ts';
import type { SimilarUsersQuery } from '../domain/list-queries.ts';
import { Paginator } from './paginate.ts';
import { readUser, requireMethod } from './user-profile.ts';

/** One page of users, most similar first. */
export interface UserList {
  users: Scored[];
  /** Present when there is another page. */
  cursor?: string;
}

/** Lists a user's nearest neighbors. Users are not in the catalog, so only the paginate stage applies. */
export function* findSimilarUsers(context: ServingContext, query: SimilarUsersQuery): Task<UserList> {
  requireMethod(context.settings, 'user-based');
  const paginator = new Paginator<Scored>(query, Infinity);
  const excludedIds = new Set(query.exclude);
  const user = yield* readUser(context, query.user);
  paginator.append((yield* readUserNeighbors(context, user.id)).filter(({ id }) => !excludedIds.has(id)));
  const cursor = paginator.getNextCursor();
  return { users: paginator.entries, ...(cursor && { cursor }) };
}
