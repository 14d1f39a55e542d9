import * as z from 'zod/mini';
import { InputError, quote } from '../../domain/errors.ts';
import { LIMITS } from '../../domain/limits.ts';
import { idParameter, rerankQuery } from '../../domain/list-queries.ts';
import type { PageContext } from '../../domain/placements/page-query.ts';
import type { Placement } from '../../domain/placements/placement.ts';
import { NotFoundError } from '../../services/errors.ts';
import type { Runtime } from '../../services/runtime.ts';
import { servePlacements } from '../../services/serve-placements.ts';
import { createUnsupportedField, defineOperation, defineUnsupportedOperation } from './operation.ts';

/** Personalize's default of `numResults`. */
const DEFAULT_RESULT_COUNT = 25;
const FILTER_ADVICE = "set the placement's filter parameter";

interface PredictedItem {
  itemId: string;
  score: number;
}

const commonFields = {
  context: createUnsupportedField('the models take no context. Remove it, or use one placement for each value'),
  filterArn: createUnsupportedField(FILTER_ADVICE),
  filterValues: createUnsupportedField(FILTER_ADVICE),
  metadataColumns: createUnsupportedField('GET /v1/lists returns the title and data of each item'),
};

async function findPlacement(runtime: Runtime, arn: string, field: string): Promise<Placement> {
  const id = arn.slice(arn.lastIndexOf('/') + 1);
  const placement = (await runtime.currentPlacements.get()).placements.get(id);
  if (placement) return placement;
  throw new NotFoundError(`${field} names the placement ${quote(id)}, which does not exist: create it`, field);
}

async function servePlacement(
  runtime: Runtime,
  { id }: Placement,
  page: PageContext,
): Promise<{ items: PredictedItem[]; recommendationId: string }> {
  const [{ items, recommendationId, error }] = (await servePlacements(runtime, { ...page, placement: [id] })).lists;
  if (error) throw new InputError(error.replace(/^(user|item)(?= is required)/, '$1Id'));
  return { items: items.map(({ id: itemId, score }) => ({ itemId, score })), recommendationId };
}

/** The operations that the recommend function serves. */
export const personalizeListRoutes = {
  GetRecommendations: defineOperation(
    'GetRecommendations',
    z.strictObject({
      ...commonFields,
      campaignArn: z.optional(z.string()),
      recommenderArn: z.optional(z.string()),
      userId: z.optional(idParameter),
      itemId: z.optional(idParameter),
      numResults: z.optional(z.int().check(z.minimum(1), z.maximum(LIMITS.listLength))),
      promotions: createUnsupportedField("set the placement's promotions"),
    }),
    async (runtime, { campaignArn, recommenderArn, userId, itemId, numResults }) => {
      const arn = campaignArn ?? recommenderArn;
      if (arn === undefined || (campaignArn !== undefined && recommenderArn !== undefined)) {
        throw new InputError('Exactly one of campaignArn and recommenderArn is required');
      }
      const placement = await findPlacement(runtime, arn, campaignArn === undefined ? 'recommenderArn' : 'campaignArn');
      if (placement.type === 'rerank') {
        throw new InputError(`The placement ${quote(placement.id)} is of type rerank: call GetPersonalizedRanking`);
      }
      const definitions = [placement, ...(placement.experiment?.variants ?? [])];
      const hasOwnLength = definitions.some(({ parameters }) => parameters?.n !== undefined);
      const { items, recommendationId } = await servePlacement(runtime, placement, {
        user: userId,
        item: itemId === undefined ? undefined : [itemId],
        n: numResults ?? (hasOwnLength ? undefined : DEFAULT_RESULT_COUNT),
      });
      return { itemList: items, recommendationId };
    },
  ),

  GetPersonalizedRanking: defineOperation(
    'GetPersonalizedRanking',
    z.strictObject({
      ...commonFields,
      campaignArn: z.string(),
      userId: idParameter,
      inputList: rerankQuery.shape.items,
    }),
    async (runtime, { campaignArn, userId, inputList }) => {
      const placement = await findPlacement(runtime, campaignArn, 'campaignArn');
      if (placement.type !== 'rerank') {
        throw new InputError(`campaignArn must name a placement of type rerank, not one of type ${placement.type}`);
      }
      const { items, recommendationId } = await servePlacement(runtime, placement, {
        user: userId,
        candidate: inputList,
      });
      return { personalizedRanking: items, recommendationId };
    },
  ),

  GetActionRecommendations: defineUnsupportedOperation('GetActionRecommendations', 'only items are recommended'),
};
