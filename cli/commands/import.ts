import { Option } from 'commander';
import { InputError } from '../../shared/domain/errors.ts';
import { resolveSettings, type Settings } from '../../shared/domain/settings.ts';
import { ANY_SCALE } from '../../shared/io/index.ts';
import { createReadOptions } from '../file-model.ts';
import { addFileOptions, type FileFlags } from '../file-options.ts';
import type { ImportFiles } from '../import/plan.ts';
import { Import, type ImportPreview, type ImportReport, type UndoReport } from '../import/run.ts';
import { formatCount, printNotice, printResult } from '../output.ts';
import { createServiceClient, createServiceCommand, type ServiceFlags } from '../service-options.ts';
import { readGivenSettings } from '../settings-options.ts';

interface ImportFlags extends ServiceFlags, FileFlags, Omit<ImportFiles, 'events'> {
  dryRun?: boolean;
  undo?: boolean;
  hideMissing?: boolean;
  force?: boolean;
}

function resolveOfflineSettings(): Settings {
  printNotice('No service was named, so its settings are not checked. Give --url or --stack for that.');
  return resolveSettings({ ratingScale: ANY_SCALE, ...readGivenSettings({}) });
}

function formatCounts(counts: Record<string, number>): string {
  return Object.entries(counts)
    .flatMap(([label, value]) => (value > 0 ? `, ${formatCount(value)} ${label}` : []))
    .join('');
}

function describeImport(report: ImportReport, verb = 'stored'): string {
  const { rows, stored, repeated, skipped, leftOut, cancelled, items, hidden, connections, merges, erasures } = report;
  const rest = formatCounts({ 'skipped as erased or expired': skipped, 'left out': leftOut });
  const others = formatCounts({
    items,
    'missing items as hidden': hidden,
    connections,
    merges,
    erasures,
    impressions: report.impressions,
    placements: report.placements,
  }).slice(2);
  const lines = [
    `Read ${formatCount(rows)} rows: ${formatCount(stored)} events ${verb}, ${formatCount(repeated)} repeated${rest}.`,
  ];
  if (others) lines.push(`${rows > 0 ? `Also ${verb}` : verb[0].toUpperCase() + verb.slice(1)}: ${others}.`);
  if (cancelled > 0) lines.push(`Deleted ${formatCount(cancelled)} stored events of cancelled orders.`);
  return lines.slice(others && rows === 0 ? 1 : 0).join('\n');
}

function describePreview(preview: ImportPreview): string {
  const recordLines = Object.entries(preview.first).flatMap(([kind, list]) =>
    list.length > 0 ? [`First ${kind}:`, ...list.map((record) => `  ${JSON.stringify(record)}`)] : [],
  );
  return [...recordLines, describeImport(preview, 'to be stored'), 'This was a dry run: nothing has changed.'].join(
    '\n',
  );
}

function describeUndo({ rows, removed, connections }: UndoReport): string {
  return `Read ${formatCount(rows)} rows: deleted ${formatCount(removed)} events${formatCounts({ connections })}.`;
}

function checkFlags(files: ImportFiles, { undo, hideMissing, force }: ImportFlags): void {
  if (Object.values(files).every((path) => path === undefined)) {
    throw new InputError('Name a file of events, or give --items or --connections');
  }
  if (hideMissing && files.items === undefined) throw new InputError('--hide-missing needs the full feed, as --items');
  if (force && !hideMissing) throw new InputError('--force applies only to --hide-missing');
  if (undo && files.items !== undefined) {
    throw new InputError(
      '--undo cannot revert --items, whose earlier values are gone: import the right file with --hide-missing',
    );
  }
}

/** `alsoliked import`. */
export const importCommand = addFileOptions(createServiceCommand('import', 'load files, or an export, into a service'))
  .argument('[file]', 'events, or what "export" wrote')
  .option('--items <file>', 'the catalogue')
  .option('--connections <file>', 'who follows whom')
  .addOption(new Option('--hide-missing', 'hide every item that --items no longer lists').conflicts('skipBadRows'))
  .option('--force', 'let --hide-missing hide over a fifth of the visible items')
  .option('--dry-run', 'check the files and show what would be stored; needs no service')
  .addOption(new Option('--undo', "remove the files' events and connections from the service").conflicts('dryRun'))
  .action(async (events: string | undefined, flags: ImportFlags) => {
    const files = { events, items: flags.items, connections: flags.connections };
    checkFlags(files, flags);
    const isOffline = flags.dryRun && !flags.hideMissing && flags.url === undefined && flags.stack === undefined;
    const client = isOffline ? undefined : await createServiceClient(flags);
    const settings = client ? (await client.status()).settings : resolveOfflineSettings();
    const checked = await Import.check(files, settings, createReadOptions(flags));
    const feedOptions = { hideMissing: flags.hideMissing, force: flags.force };
    if (!client || flags.dryRun) return printResult(flags, await checked.preview(client, feedOptions), describePreview);
    const { items, merges, erasures, cancellations, impressions, placements } = checked.plan;
    if (!flags.undo) printResult(flags, await checked.store(client, feedOptions), describeImport);
    else {
      if (impressions > 0 || [items, merges, erasures, cancellations, placements].some(({ length }) => length > 0)) {
        printNotice(
          "--undo does not reverse the file's items, placements, merges, erasures, impressions or cancellations.",
        );
      }
      printResult(flags, await checked.undo(client), describeUndo);
    }
    if (checked.plan.events + cancellations.length > 0)
      printNotice('The model follows at its next rebuild; "alsoliked rebuild" starts one now.');
  });
