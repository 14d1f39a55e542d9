import { join } from 'node:path';
import { type Client, createClient } from '../../shared/client/client.ts';
import { LIMITS } from '../../shared/domain/limits.ts';
import { resolveSettings, type Settings } from '../../shared/domain/settings.ts';
import { getTrainingSettings } from '../../shared/domain/training-settings.ts';
import { readEventLog } from '../../shared/io/index.ts';
import { splitIntoChunks } from '../../shared/storage/table.ts';
import { rebuildAndWait } from '../commands/rebuild.ts';
import { withImportRoutes } from '../dashboard/import-routes.ts';
import { withPage } from '../dashboard/page.ts';
import { createReadOptions, type FileModelFlags } from '../file-model.ts';
import { toReadOptions } from '../file-options.ts';
import { printNotice, printResult } from '../output.ts';
import { readGivenSettings } from '../settings-options.ts';
import { SHOP_PATH } from '../storefront/pages.ts';
import { withStorefront } from '../storefront/storefront.ts';
import {
  type DirectoryState,
  fingerprintFiles,
  getDefaultDirectory,
  getPathKey,
  readJsonFile,
  writeJsonFile,
} from './data-directory.ts';
import { startDatabase } from './database.ts';
import { generateDemoShop } from './demo-shop.ts';
import { loadDemoTraffic } from './demo-traffic.ts';
import { loadFiles } from './load-files.ts';
import { isBrowserRequest, withPublicRoutes } from './public-routes.ts';
import { serveOnLoopback } from './server.ts';
import { startStack } from './stack.ts';

export interface DevFlags extends FileModelFlags {
  port: number;
  data?: string;
  empty?: boolean;
  schedule: number;
  refresh: number;
  origin?: string[];
}

/** The rating scale comes from the flags, or else is the narrowest that holds both the file's and the stored ratings. */
async function chooseSettings(
  file: string | undefined,
  flags: DevFlags,
  state?: DirectoryState,
): Promise<{ settings: Settings; ratingScaleSource?: string }> {
  const given = readGivenSettings(flags);
  if (given.ratingScale) return { settings: resolveSettings(given) };
  const read = file === undefined ? undefined : await readEventLog(file, given, toReadOptions(flags));
  if (file === undefined || !read?.log.rating) {
    return {
      settings: resolveSettings({ ...given, ratingScale: state?.ratingScale }),
      ratingScaleSource: state?.ratingScaleSource,
    };
  }
  // A scale that an earlier version of this file determined gives way to the present version's.
  const storedScale = state?.ratingScaleSource === getPathKey(file) ? undefined : state?.ratingScale;
  const bounds = [...read.settings.ratingScale, ...(storedScale ?? [])];
  const ratingScale = [Math.min(...bounds), Math.max(...bounds)];
  printNotice(`Taking ratings to run from ${ratingScale.join(' to ')}. Give --rating-scale to change that.`);
  return {
    settings: resolveSettings({ ...given, ratingScale }),
    ratingScaleSource: storedScale ? undefined : getPathKey(file),
  };
}

function haveSameTrainingSettings(settings: Settings, earlierJson = '{}'): boolean {
  const [current, earlier] = [settings, resolveSettings(JSON.parse(earlierJson))].map((values) =>
    JSON.stringify([getTrainingSettings(values), values.retentionDays]),
  );
  return current === earlier;
}

async function loadDemo(client: Client, from: number, [low, high]: Settings['ratingScale']): Promise<void> {
  printNotice('Loading a demo shop. Its products, customers, traffic and experiment results are synthetic.');
  const { items, events, connections } = generateDemoShop(from);
  await client.putItems({ items });
  await client.connect({ connections });
  const scaledEvents = events.map((event) =>
    event.rating ? { ...event, rating: low + (event.rating / 5) * (high - low) } : event,
  );
  for (const batch of splitIntoChunks(scaledEvents, LIMITS.batch)) await client.import({ events: batch });
  await loadDemoTraffic(client, items, from);
}

async function suggestRequests(client: Client, url: string): Promise<string> {
  const [{ items }, { events }] = await Promise.all([client.popular({ n: 1 }), client.export({ kind: 'events' })]);
  const item = items[0]?.id ?? 'item-1';
  const user = events.find((event) => event.user !== undefined)?.user ?? 'user-1';
  // Ids are users' text, and these lines are meant for a shell.
  const encodeId = (id: string): string => encodeURIComponent(id).replaceAll("'", '%27');
  const body = JSON.stringify({ events: [{ user: 'me', item, type: 'cart' }] }).replaceAll("'", '\\u0027');
  return [
    `Open ${url}/ for the dashboard, or try:`,
    `  curl '${url}/v1/recommendations?user=${encodeId(user)}'`,
    `  curl '${url}/v1/similar-items?item=${encodeId(item)}'`,
    `  curl '${url}/v1/events' -d '${body}'`,
    `  curl '${url}/v1/recommendations?user=me'`,
  ].join('\n');
}

/** Starts the local stack, loads what it was given, and leaves it serving. */
export async function runDev(file: string | undefined, flags: DevFlags): Promise<void> {
  const files = { events: file, items: flags.items, connections: flags.connections };
  const paths = Object.values(files).filter((path) => path !== undefined);
  const fingerprint = fingerprintFiles(paths, toReadOptions(flags));
  const directory = flags.data ?? getDefaultDirectory(paths[0], flags.empty);
  const statePath = join(directory, 'state.json');
  const savedState = readJsonFile<DirectoryState>(statePath);
  const { settings, ratingScaleSource } = await chooseSettings(file, flags, savedState);
  const { endpoint } = await startDatabase(join(directory, 'tables'));
  const { api, runtime } = await startStack(
    { endpoint, settings },
    { rebuildMs: flags.schedule * 60_000, refreshMs: flags.refresh * 60_000 },
  );
  const loadsDemo = !savedState && paths.length === 0 && !flags.empty;
  const hasDemo = loadsDemo || savedState?.hasDemo;
  const hasPublicRoutes = hasDemo || flags.origin !== undefined;
  let respond = withPage(hasDemo ? { demo: { storefrontPath: SHOP_PATH } } : {}, withImportRoutes(directory, api));
  if (hasPublicRoutes) respond = withPublicRoutes(runtime, flags.origin ?? [], respond);
  if (hasDemo) respond = withStorefront(runtime, respond);
  const url = await serveOnLoopback(flags.port, respond, hasPublicRoutes ? isBrowserRequest : undefined);
  const client = createClient({ url, timeLimitMs: 600_000 });

  const hasNewScale = String(savedState?.ratingScale) !== String(settings.ratingScale);
  const loadsFiles = paths.length > 0 && (savedState?.loaded !== fingerprint || hasNewScale);
  const state: DirectoryState = {
    demoFrom: loadsDemo ? Date.now() : undefined,
    ...savedState,
    hasDemo,
    ...(loadsFiles && { loaded: undefined }),
    ratingScale: settings.ratingScale,
    ratingScaleSource,
  };
  writeJsonFile(statePath, state);
  printNotice(`Keeping data in ${directory}`);
  if (state.demoFrom) await loadDemo(client, state.demoFrom, settings.ratingScale);
  if (loadsFiles) await loadFiles(runtime, client, directory, files, createReadOptions(flags));

  const { model, pinned } = await client.status();
  const isOutdated = model ? !pinned && !haveSameTrainingSettings(settings, state.builtWith) : paths.length > 0;
  if (state.demoFrom || loadsFiles || isOutdated) await rebuildAndWait(client);
  const loaded = paths.length > 0 ? fingerprint : state.loaded;
  writeJsonFile(statePath, { ...state, demoFrom: undefined, loaded, builtWith: JSON.stringify(settings) });

  const suggestions = await suggestRequests(client, url);
  const storefrontHint = hasDemo ? `Open ${url}${SHOP_PATH} for the demo storefront.\n` : '';
  if (flags.json) printNotice(`Listening on ${url}`);
  printResult(flags, { url }, () => `Listening on ${url}\n\n${storefrontHint}${suggestions}`);
}
