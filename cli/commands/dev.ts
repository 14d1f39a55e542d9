import { Command } from 'commander';
import { originSchema } from '../../shared/deployment/public-access.ts';
import { validate } from '../../shared/domain/validate.ts';
import { addFileOptions } from '../file-options.ts';
import { LOCAL_PORT } from '../local/address.ts';
import type { DevFlags } from '../local/dev.ts';
import { createRangeParser, parsePort } from '../parsers.ts';
import { addSettingsOptions } from '../settings-options.ts';

/** Takes the origin of a page's URL. */
function collectOrigin(text: string, origins: string[] = []): string[] {
  const origin = /^https?:/i.test(text) ? URL.parse(text)?.origin : text;
  return [...origins, validate(originSchema, origin ?? text, '--origin')];
}

/** `alsoliked dev`. */
export const devCommand = addFileOptions(addSettingsOptions(new Command('dev')))
  .description('run the whole service on this machine')
  .argument('[file]', 'events to load (default: a synthetic demo shop, the first time)')
  .option('--items <file>', 'a catalogue to load')
  .option('--connections <file>', 'connections to load')
  .option('--port <number>', '0 picks a free one', parsePort, LOCAL_PORT)
  .option('--data <directory>', 'where the data is kept (default: under .alsoliked)')
  .option('--empty', 'start without the demo shop')
  .option('--origin <url>', 'turn on the public routes for pages on this origin; may be repeated', collectOrigin)
  .option('--schedule <minutes>', 'time between scheduled rebuilds', createRangeParser(0.01, 10_080), 360)
  .option('--refresh <minutes>', 'time between refreshes', createRangeParser(0.01, 360), 1)
  .option('--json', 'print the URL as one JSON document')
  // The database and the AWS SDK are loaded only here, which keeps the other commands quick to start.
  .action(async (file: string | undefined, flags: DevFlags) => (await import('../local/dev.ts')).runDev(file, flags));
