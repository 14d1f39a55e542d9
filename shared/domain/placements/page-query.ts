import * as z from 'zod/mini';
import { LIMITS } from '../limits.ts';
import { idListParameter, listQuery, rerankQuery } from '../list-queries.ts';
import { placementIdSchema } from './placement.ts';

const { user, at, n, exclude, category, filter } = listQuery.shape;

/** The context that placements are built for. `item` is the session or the cart; its last is the item in view. */
export const pageContext = z.strictObject({
  user,
  item: z.optional(idListParameter),
  at,
  variant: z.optional(placementIdSchema),
  n,
  exclude,
  category,
  filter,
  candidate: z.optional(rerankQuery.shape.items),
});

/** The parameters of `GET /v1/lists`. */
export const pageQuery = z.strictObject({
  placement: z.array(placementIdSchema).check(z.minLength(1), z.maxLength(LIMITS.pagePlacements)),
  ...pageContext.shape,
});

export type PageContext = z.output<typeof pageContext>;
export type PageQuery = z.output<typeof pageQuery>;
