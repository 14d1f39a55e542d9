import type { Dataset } from '../../dataset/dataset.ts';
import { type CsrMatrix, createRange, getDegree, transpose } from '../../math/csr-matrix.ts';
import { buildExplicitRatingMatrix, type Predictor } from './fit.ts';
import { type Posterior, PosteriorSolver, type Prior } from './posterior.ts';

const SWEEP_COUNT = 3;

/** Updates the posteriors of those of `rows` that have ratings, given those of the other side. */
function solveRows(ratings: CsrMatrix, rows: Int32Array, own: Posterior, other: Posterior, prior: Prior): void {
  const { rowOffsets, columnIndices, values = new Float64Array() } = ratings;
  const width = prior.variances.length;
  const solver = new PosteriorSolver(
    width,
    rows.reduce((max, row) => Math.max(max, getDegree(ratings, row)), 0),
  );
  for (const row of rows) {
    if (getDegree(ratings, row) === 0) continue;
    solver.start(own, row * 2 * width);
    for (let entry = rowOffsets[row]; entry < rowOffsets[row + 1]; entry++) {
      solver.observe(values[entry], other, columnIndices[entry] * 2 * width);
    }
    solver.solve(prior, SWEEP_COUNT);
  }
}

/** Returns, for the bias and each factor, its second moment over the items that have a posterior. */
function computeItemVariances(posteriors: Posterior, width: number): number[] {
  const sums = new Array<number>(width).fill(0);
  let itemCount = 0;
  for (let offset = 0; offset < posteriors.length; offset += 2 * width) {
    if (posteriors[offset + width] === 0) continue;
    itemCount++;
    for (let factor = 0; factor < width; factor++) {
      sums[factor] += posteriors[offset + factor] ** 2 + posteriors[offset + width + factor];
    }
  }
  return sums.map((sum) => sum / itemCount);
}

/**
 * Folds `items` into a `predictor` that was trained on a sample: solves the users of `dataset` from its items, and
 * then `items` from those users. So an item that the sample lacks gets a posterior too.
 */
export function foldInItems(dataset: Dataset, predictor: Predictor, items: Int32Array): Predictor {
  const { mean, spread, variances, noise } = predictor.parameters;
  const byUser = buildExplicitRatingMatrix(dataset);
  const { values = new Float64Array() } = byUser;
  for (let pair = 0; pair < values.length; pair++) values[pair] = (values[pair] - mean) / spread;
  const userPosteriors = new Float32Array(byUser.rowCount * 2 * variances.length);
  solveRows(byUser, createRange(0, byUser.rowCount), userPosteriors, predictor.posteriors, { variances, noise });
  const posteriors = predictor.posteriors.slice();
  const itemPrior = { variances: computeItemVariances(posteriors, variances.length), noise };
  solveRows(transpose(byUser), items, posteriors, userPosteriors, itemPrior);
  return { ...predictor, posteriors };
}
