/**
 * A rating is modeled as mean + spread × (user bias + item bias + user factors · item factors + noise). The Gaussian
 * posterior of a user or item is `2 × width` numbers: the means of its bias and factors, then their variances.
 */
export type Posterior = Float32Array;

/** The prior variances of the bias and the factors, and the noise variance of a rating. */
export interface Prior {
  variances: number[];
  noise: number;
}

/** Fits the posterior of one user or item by coordinate-ascent mean-field variational Bayes. */
export class PosteriorSolver {
  private posteriors: Posterior = new Float32Array();
  private ownOffset = 0;
  private count = 0;
  private readonly residuals: Float64Array;
  /** The other side's factors, a run of `capacity` per factor. The first run is all ones, for the bias. */
  private readonly inputs: Float64Array;
  /** By factor, the sums of the other side's squared means and of its variances. */
  private readonly otherSquares: Float64Array;
  private readonly otherVariances: Float64Array;
  private readonly width: number;
  private readonly capacity: number;

  constructor(width: number, capacity: number) {
    this.width = width;
    this.capacity = capacity;
    this.residuals = new Float64Array(capacity);
    this.inputs = new Float64Array(width * capacity).fill(1, 0, capacity);
    this.otherSquares = new Float64Array(width);
    this.otherVariances = new Float64Array(width);
  }

  /** Begins on the posterior at `posteriors[offset]`, which `solve` updates in place. */
  start(posteriors: Posterior, offset: number): void {
    this.posteriors = posteriors;
    this.ownOffset = offset;
    this.count = 0;
    this.otherSquares.fill(0);
    this.otherVariances.fill(0);
  }

  /** Adds a standardized `rating`, whose item (or user) has the posterior at `others[offset]`. */
  observe(rating: number, others: Posterior, offset: number): void {
    const { width, capacity, inputs, otherSquares, otherVariances, posteriors, ownOffset } = this;
    const position = this.count++;
    let residual = rating - others[offset] - posteriors[ownOffset];
    for (let factor = 1; factor < width; factor++) {
      const input = others[offset + factor];
      inputs[factor * capacity + position] = input;
      otherSquares[factor] += input * input;
      otherVariances[factor] += others[offset + width + factor];
      residual -= input * posteriors[ownOffset + factor];
    }
    this.residuals[position] = residual;
  }

  /** Returns the expected sum of squared errors. The prior means start at `priorMeans[offset]`, and default to 0. */
  solve({ variances, noise }: Prior, sweepCount: number, priorMeans?: Float32Array, offset = 0): number {
    const { width, capacity, count, residuals, inputs, otherSquares, otherVariances, posteriors, ownOffset } = this;
    otherSquares[0] = count;
    let squaredError = 0;
    for (let sweep = 0; sweep < sweepCount; sweep++) {
      squaredError = 0;
      for (let factor = 0; factor < width; factor++) {
        const inputOffset = factor * capacity;
        const regularization = noise / variances[factor];
        const previousMean = posteriors[ownOffset + factor];
        let numerator =
          previousMean * otherSquares[factor] + (priorMeans ? regularization * priorMeans[offset + factor] : 0);
        for (let position = 0; position < count; position++)
          numerator += residuals[position] * inputs[inputOffset + position];
        const precision = otherSquares[factor] + otherVariances[factor] + regularization;
        const mean = Math.fround(numerator / precision);
        const variance = noise / precision;
        const step = mean - previousMean;
        for (let position = 0; position < count; position++)
          residuals[position] -= step * inputs[inputOffset + position];
        posteriors[ownOffset + factor] = mean;
        posteriors[ownOffset + width + factor] = variance;
        squaredError +=
          variance * (otherSquares[factor] + otherVariances[factor]) + mean * mean * otherVariances[factor];
      }
    }
    for (let position = 0; position < count; position++) squaredError += residuals[position] * residuals[position];
    return squaredError;
  }
}
