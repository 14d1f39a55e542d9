import { LIMITS } from '../shared/domain/limits.ts';

/** Below API Gateway's limit on the length of a URL. */
const MAX_QUERY_LENGTH = 7000;

/** Splits `ids` into batches that each fit in the repeated `item` parameter of one request. */
export function splitIntoQueryBatches(ids: Iterable<string>): string[][] {
  const batches: string[][] = [];
  let queryLength = Number.POSITIVE_INFINITY;
  for (const id of new Set(ids)) {
    const parameterLength = `&item=${encodeURIComponent(id)}`.length;
    queryLength += parameterLength;
    if (queryLength > MAX_QUERY_LENGTH || batches.at(-1)?.length === LIMITS.repeatedParameter) {
      batches.push([]);
      queryLength = parameterLength;
    }
    batches.at(-1)?.push(id);
  }
  return batches;
}
