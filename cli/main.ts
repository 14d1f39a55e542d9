#!/usr/bin/env node
import { Command } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { disablePretenuring } from './disable-pretenuring.ts';
import { fail } from './failure.ts';
import { rejectRepeatedOptions } from './repeated-options.ts';

/** By help group and command name. The `lists` module has several commands. */
const COMMAND_LOADERS: Record<string, Record<string, () => Promise<Command | Command[]>>> = {
  'On a file, with no server:': {
    train: async () => (await import('./commands/train.ts')).trainCommand,
    recommend: async () => (await import('./commands/recommend.ts')).recommendCommand,
    similar: async () => (await import('./commands/similar.ts')).similarCommand,
    together: async () => (await import('./commands/together.ts')).togetherCommand,
    lists: async () => (await import('./commands/lists.ts')).listCommands,
    compare: async () => (await import('./commands/compare.ts')).compareCommand,
    predict: async () => (await import('./commands/predict.ts')).predictCommand,
    rules: async () => (await import('./commands/rules.ts')).rulesCommand,
    neighbours: async () => (await import('./commands/neighbours.ts')).neighboursCommand,
    evaluate: async () => (await import('./commands/evaluate.ts')).evaluateCommand,
  },
  'On a service:': {
    dev: async () => (await import('./commands/dev.ts')).devCommand,
    dashboard: async () => (await import('./commands/dashboard.ts')).dashboardCommand,
    import: async () => (await import('./commands/import.ts')).importCommand,
    export: async () => (await import('./commands/export.ts')).exportCommand,
    batch: async () => (await import('./commands/batch.ts')).batchCommand,
    rebuild: async () => (await import('./commands/rebuild.ts')).rebuildCommand,
    status: async () => (await import('./commands/operate.ts')).statusCommand,
    report: async () => (await import('./commands/report.ts')).reportCommand,
    doctor: async () => (await import('./commands/doctor.ts')).doctorCommand,
    rollback: async () => (await import('./commands/operate.ts')).rollbackCommand,
    erase: async () => (await import('./commands/operate.ts')).eraseCommand,
  },
};

disablePretenuring();
const program = new Command('alsoliked').description(manifest.description).version(manifest.version);

// Only the named command is loaded, if there is one. Help and the suggestions for a mistyped name need them all.
const [, , requestedName] = process.argv;
const isKnownName = Object.values(COMMAND_LOADERS).some((loaders) => Object.hasOwn(loaders, requestedName));
for (const [group, loaders] of Object.entries(COMMAND_LOADERS)) {
  program.commandsGroup(group);
  for (const [name, loadCommands] of Object.entries(loaders)) {
    if (isKnownName && name !== requestedName) continue;
    for (const command of [await loadCommands()].flat()) program.addCommand(command);
  }
}

rejectRepeatedOptions(program);
process.stdout.on('error', fail);
await program.parseAsync().catch(fail);
