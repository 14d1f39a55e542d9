import { createWriteStream, lstatSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../shared/domain/errors.ts';
import { resolveSettings, type Settings, type SettingsInput, settingsSchema } from '../shared/domain/settings.ts';
import { validate } from '../shared/domain/validate.ts';
import { decodeModel } from '../shared/library/saved-model.ts';
import { HEADER_BYTES, validateHeader } from '../shared/library/section-file.ts';
import type { InMemoryContext } from '../shared/training/in-memory-model.ts';
import { readGivenSettings, type SettingsFlags } from './settings-options.ts';

const WRITE_QUEUE_BYTES = 2 ** 24;

/** Returns the settings on the command line. The default config file is ignored: it may postdate the model. */
function readExplicitSettings(flags: SettingsFlags): SettingsInput {
  if (flags.config !== undefined) return readGivenSettings(flags);
  const entries = Object.entries(flags).filter(([name]) => Object.hasOwn(settingsSchema.shape, name));
  return validate(settingsSchema, Object.fromEntries(entries), 'settings');
}

/** `catalogOnly` applies at request time, so it may override the saved value. Every other setting must equal it. */
function applySettings(saved: Settings, { catalogOnly = saved.catalogOnly, ...given }: SettingsInput): Settings {
  const requested = resolveSettings({ ratingScale: saved.ratingScale, eventWeights: saved.eventWeights, ...given });
  for (const name of Object.keys(given) as (keyof Settings)[]) {
    if (isDeepStrictEqual(requested[name], saved[name])) continue;
    const [requestedValue, savedValue] = [requested[name], saved[name]].map((value) => JSON.stringify(value));
    throw new InputError(
      `The setting ${name} is ${requestedValue}, but the model was trained with ${savedValue}: omit the setting, or train again with it`,
      name,
    );
  }
  return { ...saved, catalogOnly };
}

/** Loads the file of `--model`. */
export async function readSavedModel(path: string, flags: SettingsFlags): Promise<InMemoryContext> {
  const givenSettings = readExplicitSettings(flags);
  await using file = await open(path);
  const { buffer: header } = await file.read(Buffer.alloc(HEADER_BYTES), { position: 0 });
  validateHeader(header, (await file.stat()).size);
  const context = decodeModel(await file.readFile());
  return { ...context, settings: applySettings(context.settings, givenSettings) };
}

/** Replaces `path` atomically. Only the owner may read the file, since it contains users' histories. */
export async function writeModelFile(path: string, chunks: Uint8Array[]): Promise<void> {
  // The stream writes all queued chunks in one system call.
  const writeChunks = (target: string): Promise<void> =>
    pipeline(chunks, createWriteStream(target, { mode: 0o600, highWaterMark: WRITE_QUEUE_BYTES }));
  // A device, a pipe or a symbolic link is written to, not replaced.
  if (lstatSync(path, { throwIfNoEntry: false })?.isFile() === false) return writeChunks(path);
  const temporaryPath = `${path}.${process.pid}.partial`;
  try {
    await writeChunks(temporaryPath);
    await rename(temporaryPath, path);
  } finally {
    await rm(temporaryPath, { force: true });
  }
}
