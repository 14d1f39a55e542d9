export type { RecommenderProps } from './props.ts';
export { Recommender } from './recommender.ts';
