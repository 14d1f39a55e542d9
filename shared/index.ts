export type { ItemInput } from './domain/catalog/item.ts';
export type { ConnectionInput } from './domain/connections.ts';
export { hashEmail } from './domain/email.ts';
export { InputError } from './domain/errors.ts';
export type { EventInput } from './domain/events/event.ts';
export type { Method, Settings, SettingsInput } from './domain/settings.ts';
export { type FitData, fit } from './library/fit.ts';
export type { Model } from './library/model.ts';
export type { Result, Scored } from './serving/result-collector.ts';
