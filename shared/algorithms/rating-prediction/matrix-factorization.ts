import { type CsrMatrix, createRange, getDegree, transpose } from '../../math/csr-matrix.ts';
import { type Posterior, PosteriorSolver, type Prior } from './posterior.ts';
import { computeDotProduct, computeSpectralEmbedding, getSeededNoise, projectOutBasis } from './spectral-embedding.ts';

const ITERATIONS = 10;
/** Initial values of the learned variances, in units of the ratings' variance. */
const INITIAL_BIAS_VARIANCE = 0.15;
const INITIAL_NOISE_VARIANCE = 0.1;
/**
 * Holds the noise variance fixed for this many iterations; otherwise the factors collapse to zero on small datasets.
 */
const WARM_UP_ITERATIONS = 2;
const INITIAL_FACTOR_SCALE = 0.1;
/** With fewer items per dimension, the embedding would overfit the items' own ratings. */
const MIN_ITEMS_PER_DIMENSION = 10;

function findRatedRows(ratings: CsrMatrix): Int32Array {
  return createRange(0, ratings.rowCount).filter((row) => getDegree(ratings, row) > 0);
}

/** The posteriors and the prior of all users, or of all items. */
class FactorMatrix {
  readonly posteriors: Posterior;
  readonly variances: number[];
  readonly rated: Int32Array;
  private readonly priorMeans?: Float32Array;
  private readonly solver: PosteriorSolver;
  private readonly ratings: CsrMatrix;
  private readonly width: number;
  private readonly initialVariances: number[];
  private readonly embedding: Float32Array[];

  constructor(ratings: CsrMatrix, width: number, initialVariances: number[], embedding: Float32Array[] = []) {
    this.ratings = ratings;
    this.width = width;
    this.initialVariances = initialVariances;
    this.embedding = embedding;
    this.posteriors = new Float32Array(ratings.rowCount * 2 * width);
    this.variances = [...initialVariances];
    this.rated = findRatedRows(ratings);
    if (embedding.length > 0) this.priorMeans = new Float32Array(ratings.rowCount * width);
    this.solver = new PosteriorSolver(
      width,
      this.rated.reduce((maxDegree, row) => Math.max(maxDegree, getDegree(ratings, row)), 0),
    );
  }

  /** E-step: updates every posterior, given those of `other`. Returns the expected sum of squared errors. */
  updatePosteriors(other: FactorMatrix, noise: number): number {
    const { solver, width, posteriors, priorMeans } = this;
    const { rowOffsets, columnIndices, values = new Float64Array() } = this.ratings;
    const prior = { variances: this.variances, noise };
    let squaredError = 0;
    for (const row of this.rated) {
      solver.start(posteriors, row * 2 * width);
      for (let entry = rowOffsets[row]; entry < rowOffsets[row + 1]; entry++) {
        solver.observe(values[entry], other.posteriors, columnIndices[entry] * 2 * width);
      }
      squaredError += solver.solve(prior, 1, priorMeans, row * width);
    }
    return squaredError;
  }

  /**
   * M-step (empirical Bayes): the prior means are the posterior means projected onto `embedding`, and the prior
   * variances come from the residuals.
   */
  updatePrior(): void {
    const { width, posteriors, rated, priorMeans } = this;
    const residuals = new Float32Array(this.ratings.rowCount);
    for (let factor = 0; factor < width; factor++) {
      let varianceSum = 0;
      for (let index = 0; index < rated.length; index++) {
        const row = rated[index];
        residuals[row] = posteriors[row * 2 * width + factor];
        varianceSum += posteriors[(row * 2 + 1) * width + factor];
      }
      projectOutBasis(residuals, this.embedding);
      for (let index = 0; priorMeans && index < rated.length; index++) {
        const row = rated[index];
        priorMeans[row * width + factor] = posteriors[row * 2 * width + factor] - residuals[row];
      }
      this.variances[factor] =
        (computeDotProduct(residuals, residuals) + varianceSum + this.initialVariances[factor]) / (rated.length + 1);
    }
  }
}

/**
 * Variational Bayesian matrix factorization (Lim and Teh, 2007) of standardized ratings. Returns the items' posteriors,
 * and the user prior with which a user is folded in at request time.
 */
export function fitFactors(byUser: CsrMatrix, factorCount: number): { posteriors: Posterior; prior: Prior } {
  const width = factorCount + 1;
  const byItem = transpose(byUser);
  const ratedItemCount = findRatedRows(byItem).length;
  const embedding = computeSpectralEmbedding(
    byUser,
    byItem,
    Math.min(2 + factorCount, Math.floor(ratedItemCount / MIN_ITEMS_PER_DIMENSION)),
  );
  const users = new FactorMatrix(byUser, width, [INITIAL_BIAS_VARIANCE, ...Array(factorCount).fill(1)]);
  const items = new FactorMatrix(
    byItem,
    width,
    [INITIAL_BIAS_VARIANCE, ...Array(factorCount).fill(1 / factorCount)],
    embedding,
  );
  for (const item of items.rated) {
    for (let factor = 1; factor < width; factor++) {
      const coordinate = (embedding[factor]?.[item] ?? 0) * Math.sqrt(ratedItemCount);
      items.posteriors[item * 2 * width + factor] =
        INITIAL_FACTOR_SCALE * (coordinate + getSeededNoise(item * width + factor));
    }
  }
  let noise = INITIAL_NOISE_VARIANCE;
  for (let iteration = 0; iteration < ITERATIONS; iteration++) {
    users.updatePosteriors(items, noise);
    const squaredError = items.updatePosteriors(users, noise);
    items.updatePrior();
    if (iteration < WARM_UP_ITERATIONS) continue;
    users.updatePrior();
    noise = (squaredError + INITIAL_NOISE_VARIANCE) / (byUser.columnIndices.length + 1);
  }
  return { posteriors: items.posteriors, prior: { variances: users.variances, noise } };
}
