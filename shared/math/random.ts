import { hashInteger } from './hash.ts';

/** Returns uniform samples from [0, 1), as `Math.random` does. */
export type Random = () => number;

/** Samples from the standard normal distribution, by the Box-Muller transform. */
export function sampleNormal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

/** Marsaglia and Tsang's rejection method, with unit scale. */
function sampleGamma(shape: number, random: Random): number {
  if (shape < 1) return sampleGamma(shape + 1, random) * (1 - random()) ** (1 / shape);
  const offset = shape - 1 / 3;
  for (;;) {
    const normal = sampleNormal(random);
    const cube = (1 + normal / Math.sqrt(9 * offset)) ** 3;
    if (cube > 0 && Math.log(random()) < normal ** 2 / 2 + offset * (1 - cube + Math.log(cube))) return offset * cube;
  }
}

/** Samples from the beta distribution. `alpha` and `beta` must be positive. */
export function sampleBeta(alpha: number, beta: number, random: Random): number {
  const gamma = sampleGamma(alpha, random);
  return gamma / (gamma + sampleGamma(beta, random));
}

/** Returns a counter-based generator of uniform numbers in [0, 1). */
export function createRandom(seed: number): Random {
  let state = hashInteger(seed + 1);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    return hashInteger(state) / 2 ** 32;
  };
}

/** Shuffles `values` in place (Fisher-Yates) and returns it. */
export function shuffle<Values extends Int32Array | unknown[]>(values: Values, random: Random): Values {
  for (let index = values.length - 1; index > 0; index--) {
    const other = Math.floor(random() * (index + 1));
    const value = values[index];
    values[index] = values[other];
    values[other] = value;
  }
  return values;
}
