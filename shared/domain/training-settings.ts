import { METHODS, type Method, type Settings } from './settings.ts';

const TRAINING_SETTING_NAMES = [
  'measure',
  'neighbours',
  'minSupport',
  'minUserSupport',
  'ratingScale',
  'likeThreshold',
  'eventWeights',
  'methods',
] as const;

/** These methods read only live histories, so they work with any model. */
const METHODS_WITHOUT_ROWS: Method[] = ['social'];

/** The settings that determine what a model's rows mean. */
export type TrainingSettings = Pick<Settings, (typeof TRAINING_SETTING_NAMES)[number]>;

/** Selects the settings that are stored with a model. */
export function getTrainingSettings(settings: Settings): TrainingSettings {
  return Object.fromEntries(TRAINING_SETTING_NAMES.map((name) => [name, settings[name]])) as TrainingSettings;
}

/**
 * The settings to serve `model` with: its training settings, and the configured value of everything that its rows do
 * not depend on, such as retention, catalog options and the weights of event types that it did not know.
 */
export function getServingSettings(
  configured: Settings,
  model: { readonly trainingSettings: Partial<TrainingSettings> } | undefined,
): Settings {
  const trained = { ...configured, ...model?.trainingSettings };
  return {
    ...trained,
    eventWeights: { ...configured.eventWeights, ...trained.eventWeights },
    methods: METHODS.filter((method) =>
      (METHODS_WITHOUT_ROWS.includes(method) ? configured : trained).methods.includes(method),
    ),
  };
}

/** The values in `serving` that differ from `configured`, or undefined when none does. */
export function diffTrainingSettings(serving: Settings, configured: Settings): Partial<TrainingSettings> | undefined {
  // `serving.eventWeights` starts with the configured keys, so equal weights serialize equally.
  const names = TRAINING_SETTING_NAMES.filter(
    (name) => JSON.stringify(serving[name]) !== JSON.stringify(configured[name]),
  );
  return names.length > 0 ? Object.fromEntries(names.map((name) => [name, serving[name]])) : undefined;
}
