import type { Tuning } from '../algorithms/item-knn/tuning.ts';
import type { PredictionParameters } from '../algorithms/rating-prediction/context.ts';
import type { ServingParameters } from '../algorithms/serving-context.ts';
import { createRecordCodec, type StoredFields } from '../domain/record-codec.ts';
import type { TrainingSettings } from '../domain/training-settings.ts';

// The JSON form of a model's parameters, in the control row and in saved models. Each string is a stored field name,
// and must never change.

type TuningField<Name extends keyof Tuning> = NonNullable<Tuning[Name]>;

const ACCURACY_FIELDS = { recall: 'recall', ndcg: 'ndcg' };

const VALIDATION_CODEC = createRecordCodec<TuningField<'validation'>>({
  ...ACCURACY_FIELDS,
  users: 'users',
  k: 'k',
  popular: ['popular', createRecordCodec<TuningField<'validation'>['popular']>(ACCURACY_FIELDS)],
});

const TUNING_CODEC = createRecordCodec<Tuning>({
  description: 'description',
  pairs: 'pairs',
  newest: 'newest',
  basis: 'basis',
  weighting: 'weighting',
  blend: 'blend',
  profile: ['profile', createRecordCodec<TuningField<'profile'>>({ strength: 'strength', order: 'order', age: 'age' })],
  validation: ['validation', VALIDATION_CODEC],
});

const PREDICTION_CODEC = createRecordCodec<PredictionParameters>({
  mean: 'mean',
  spread: 'spread',
  variances: 'variances',
  noise: 'noise',
});

export const SERVING_PARAMETER_FIELDS: StoredFields<Omit<ServingParameters, 'ranker'>> = {
  tuning: ['tuning', TUNING_CODEC],
  prediction: ['prediction', PREDICTION_CODEC],
};

export const TRAINING_SETTING_FIELDS: StoredFields<TrainingSettings> = {
  measure: 'measure',
  neighbours: 'neighbours',
  minSupport: 'minSupport',
  minUserSupport: 'minUserSupport',
  ratingScale: 'ratingScale',
  likeThreshold: 'likeThreshold',
  eventWeights: 'eventWeights',
  methods: 'methods',
};
