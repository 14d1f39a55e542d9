import { type Command, InvalidArgumentError } from 'commander';
import { DEFAULT_CONFIG_PATH, readConfigFile } from '../shared/deployment/config-file.ts';
import { METHODS, NAMED_MEASURES, type SettingsInput, settingsSchema } from '../shared/domain/settings.ts';
import { validate } from '../shared/domain/validate.ts';
import { parseNumber } from './parsers.ts';

/** The parsed flags of `addSettingsOptions`. */
export type SettingsFlags = SettingsInput & { config?: string };

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError('It is not valid JSON.');
  }
}

/** Settings are written as JSON, as in the file, or in a short form that needs no quoting. */
function createJsonParser(parseShort: (text: string) => unknown): (text: string) => unknown {
  return (text) => (/^[[{]/.test(text) ? parseJson(text) : parseShort(text));
}

function parsePerType(text: string): Record<string, number> {
  const pairs = text.split(',').map((pair) => pair.split('='));
  if (pairs.some((pair) => pair.length !== 2)) throw new InvalidArgumentError('Give pairs such as view=90,cart=365.');
  return Object.fromEntries(pairs.map(([type, value]) => [type, parseNumber(value)]));
}

const FLAGS: Record<keyof SettingsInput, [flag: string, help: string, parse?: (text: string) => unknown]> = {
  measure: ['--measure <name>', `auto (default), ${NAMED_MEASURES.join(', ')}`],
  neighbours: ['--neighbours <count>', 'neighbours kept per item (default: 100)', parseNumber],
  minSupport: ['--min-support <count>', 'users or orders that a pair needs in common (default: 2)', parseNumber],
  minUserSupport: [
    '--min-user-support <count>',
    'items a user needs to count: a number, or a share such as 2%',
    (text) => (text.endsWith('%') ? text : parseNumber(text)),
  ],
  ratingScale: [
    '--rating-scale <low,high>',
    'such as 1,10',
    createJsonParser((text) => text.split(',').map(parseNumber)),
  ],
  likeThreshold: ['--like-threshold <rating>', 'the lowest rating that counts as liking', parseNumber],
  retentionDays: [
    '--retention-days <days>',
    'how long events count: a number, or such as view=90',
    createJsonParser((text) => (text.includes('=') ? parsePerType(text) : parseNumber(text))),
  ],
  impressionRetentionDays: [
    '--impression-retention-days <days>',
    'how long impressions are kept (default: 90)',
    parseNumber,
  ],
  attributionWindowDays: [
    '--attribution-window-days <days>',
    'how long after a click a purchase is credited to it (default: 7)',
    parseNumber,
  ],
  eventWeights: [
    '--event-weights <pairs>',
    'strengths and custom types, such as share=0.8',
    createJsonParser(parsePerType),
  ],
  methods: ['--methods <names>', `any of ${METHODS.join(',')}`, createJsonParser((text) => text.split(','))],
  catalogOnly: ['--catalog-only', 'list only items that the catalogue holds'],
};

/** Adds `--config` and one flag per setting. */
export function addSettingsOptions(command: Command): Command {
  command
    .optionsGroup('Settings:')
    .option('--config <file>', `settings as JSON (default: ${DEFAULT_CONFIG_PATH}, if there)`);
  for (const [flag, help, parse] of Object.values(FLAGS)) {
    if (parse) command.option(flag, help, parse);
    else command.option(flag, help);
  }
  command.option('--no-catalog-only', 'list items that the catalogue does not hold, too');
  return command.optionsGroup('Options:');
}

/** The settings that the user gave, flags over the file. Defaults are not filled in. */
export function readGivenSettings(flags: SettingsFlags): SettingsInput {
  const fromFlags = Object.entries(flags).filter(([name, value]) => Object.hasOwn(FLAGS, name) && value !== undefined);
  return validate(
    settingsSchema,
    { ...readConfigFile(flags.config).settings, ...Object.fromEntries(fromFlags) },
    'settings',
  );
}
