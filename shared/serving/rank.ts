import { LIMITS } from '../domain/limits.ts';
import type { Boost, BoostRequirement } from './conditions.ts';
import type { Candidate } from './list.ts';

/** The relevance of a source's first candidate, as a share of that of the candidate before it. */
const SOURCE_DISCOUNT = 0.5;
/** The lowest relevance. The largest factor lifts it above 1, and the smallest takes 1 below it. */
const MIN_RELEVANCE = 2 / LIMITS.boostFactor;
/** From the end of any list, a factor of 2 reaches rank `FLOOR_SLOPE`² by overtaking candidates on the floor. */
const FLOOR_SLOPE = 10;

/** No candidate is skipped before this multiple of `depth` has arrived, because most requests end sooner. */
const MIN_DEPTH_MULTIPLE = 8;

/** A position in the final order: by descending priority, and then by ascending rank of arrival. */
interface SortKey {
  priority: number;
  rank: number;
}

/** Consecutive candidates of one source, whose scores are all positive or all 0. */
export interface CandidateRun extends Pick<Candidate, 'source'> {
  count: number;
  firstScore: number;
  lastScore: number;
}

/** What a later candidate needs in order to matter: one of these, by the boost that it belongs to. */
export type BoostRequirements = Map<Boost, BoostRequirement>;

function requireWholeBoosts(boosts: Boost[]): BoostRequirements {
  return new Map(boosts.map((boost) => [boost, { ...boost, residualFactor: 1 }]));
}

/** Returns the largest factor of a candidate that meets none of `requirements`. */
function multiplyFactors(boosts: Boost[], requirements?: BoostRequirements): number {
  const getMaxFactor = (boost: Boost): number => requirements?.get(boost)?.residualFactor ?? Math.max(1, boost.factor);
  return boosts.reduce((product, boost) => product * getMaxFactor(boost), 1);
}

/** A boost divides a negative score, so that a factor above 1 always raises it. */
export function boostScore(score: number, factor: number): number {
  return score < 0 ? score / factor : score * factor;
}

/**
 * The rank stage: reorders candidates, which arrive in unboosted order, by boost factor × relevance. Scores of
 * different sources are not comparable, so relevance puts them on one non-increasing scale that starts at 1:
 * - within a source it is proportional to the score, or to the reciprocal rank where the score is not positive;
 * - a new source starts at `SOURCE_DISCOUNT` of the previous candidate's relevance;
 * - it is at least `MIN_RELEVANCE` × (1 + `FLOOR_SLOPE` / √rank), so a small factor stays small in a long tail.
 * Ties keep the order of arrival.
 */
export class BoostRanker {
  private pending: (SortKey & { candidate: Candidate })[] = [];
  /** Of the candidates pushed. `findRequirements` discards all but the highest. */
  private priorities: number[] = [];
  /** The best position that a skipped candidate could have had. No candidate after it is returned. */
  private skipBound?: SortKey;
  private readonly boosts: Boost[];
  private readonly demoted: Candidate[] = [];
  private readonly hasBoosts: boolean;
  private readonly maxFactor: number;
  /** The length of `pending` at which it is next scanned. Doubling it keeps the total cost linear. */
  private flushSize = 1;
  private source?: string;
  private rank = 0;
  private rankInSource = 0;
  private topScore = 0;
  private topRelevance = 1;
  /** Of the latest candidate, before the floor is applied. */
  private rawRelevance = 1 / SOURCE_DISCOUNT;

  /** `hasPenalties` tells that a candidate's factor may be below 1 without a boost. */
  constructor(boosts: Boost[], hasPenalties = false) {
    this.hasBoosts = boosts.length > 0 || hasPenalties;
    this.boosts = boosts;
    this.maxFactor = multiplyFactors(boosts);
  }

  /** Whether `takeAll` may lack candidates, because of `skip`. */
  get hasSkipped(): boolean {
    return this.skipBound !== undefined;
  }

  /** Adds a candidate, and returns, best first, any whose rank is now final. */
  push(candidate: Candidate): Candidate[] {
    if (!this.hasBoosts) return [candidate];
    this.advanceRelevance(candidate);
    const priority = candidate.boostFactor * this.getRelevance();
    this.priorities.push(priority);
    this.pending.push({ candidate, priority, rank: this.rank });
    return this.pending.length < this.flushSize ? [] : this.takeFinal();
  }

  /**
   * Returns requirements of which a later candidate must meet one to be among the best `depth`. Returns none if every
   * candidate should be pushed. `depth` must be the same in every call.
   */
  findRequirements(depth: number): BoostRequirements {
    if (this.maxFactor === 1 || this.rank < MIN_DEPTH_MULTIPLE * depth || this.priorities.length < depth)
      return new Map();
    this.priorities = [...Float64Array.from(this.priorities).sort().subarray(-depth)];
    const [cutoff] = this.priorities;
    const strongestFirst = this.boosts.filter(({ factor }) => factor > 1).sort((a, b) => b.factor - a.factor);
    for (let count = 0; count <= strongestFirst.length; count++) {
      const required = strongestFirst.slice(0, count);
      if (this.getMaxPriority(requireWholeBoosts(required)) > cutoff) continue;
      if (!required.some((boost) => boost.createThreshold)) return requireWholeBoosts(required);
      return this.requireThresholds(
        strongestFirst.filter((boost, index) => index < count || boost.createThreshold),
        cutoff,
      );
    }
    return new Map();
  }

  /**
   * Accounts for candidates that are not pushed, so that later ones get the same relevance. Each either meets none of
   * `requirements`, or is dropped by the rules whatever its rank.
   */
  skip({ source, count, firstScore, lastScore }: CandidateRun, requirements?: BoostRequirements): void {
    if (requirements?.size) {
      const priority = this.getMaxPriority(requirements);
      if (!this.skipBound || priority > this.skipBound.priority) this.skipBound = { priority, rank: this.rank };
    }
    const endRank = this.rank + count;
    this.advanceRelevance({ source, score: firstScore });
    // Of positive scores only the last matters, and below the floor nothing does.
    while (this.rank < endRank && this.rawRelevance > MIN_RELEVANCE) {
      this.advanceRelevance({ source, score: lastScore });
      if (lastScore > 0) break;
    }
    this.rankInSource += endRank - this.rank;
    this.rank = endRank;
  }

  /** Adds a candidate that ranks after all others, in order of arrival. */
  pushDemoted(candidate: Candidate): void {
    this.demoted.push(candidate);
  }

  /** Removes and returns, best first, the candidates that no later candidate can outrank. */
  takeFinal(): Candidate[] {
    const candidates = this.take(this.maxFactor * this.getRelevance());
    this.flushSize = 2 * this.pending.length;
    return candidates;
  }

  /** Removes and returns all remaining candidates, best first. */
  takeAll(): Candidate[] {
    return [...this.take(0), ...this.demoted.splice(0)];
  }

  /** Returns the highest priority of a later candidate that meets none of `requirements`. */
  private getMaxPriority(requirements: BoostRequirements): number {
    return multiplyFactors(this.boosts, requirements) * this.getRelevance();
  }

  /**
   * Requires each of `strongestFirst`. Most items have some of a proportional boost, so those boosts share the factor
   * that a candidate needs to exceed `cutoff`, and each requires a value that gives more than its share.
   */
  private requireThresholds(strongestFirst: Boost[], cutoff: number): BoostRequirements {
    const requirements = requireWholeBoosts(strongestFirst);
    const proportional = strongestFirst.filter((boost) => boost.createThreshold);
    for (let boost = proportional.pop(); boost?.createThreshold; boost = proportional.pop()) {
      const share = Math.max(1, cutoff / this.getMaxPriority(requirements)) ** (1 / (proportional.length + 1));
      if (boost.factor <= share) requirements.delete(boost);
      else requirements.set(boost, boost.createThreshold(share));
    }
    return requirements;
  }

  private advanceRelevance({ score, source }: Pick<Candidate, 'score' | 'source'>): void {
    this.rank++;
    if (source !== this.source) {
      this.source = source;
      this.rankInSource = 1;
      this.topScore = score;
      this.topRelevance = this.rawRelevance * SOURCE_DISCOUNT;
      this.rawRelevance = this.topRelevance;
    } else {
      this.rankInSource++;
      if (score > 0) this.rawRelevance = Math.min(this.rawRelevance, this.topRelevance * (score / this.topScore));
      else this.rawRelevance *= 1 - 1 / this.rankInSource;
    }
  }

  private getRelevance(): number {
    return Math.max(this.rawRelevance, MIN_RELEVANCE * (1 + FLOOR_SLOPE / Math.sqrt(this.rank)));
  }

  private take(minPriority: number): Candidate[] {
    const { skipBound: bound } = this;
    const isFinal = ({ priority, rank }: SortKey): boolean =>
      priority >= minPriority && (!bound || (priority - bound.priority || bound.rank - rank) >= 0);
    const taken = this.pending.filter(isFinal);
    if (taken.length > 0) this.pending = this.pending.filter((entry) => !isFinal(entry));
    return taken.sort((a, b) => b.priority - a.priority).map(({ candidate }) => candidate);
  }
}
