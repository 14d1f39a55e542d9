import { isDeepStrictEqual } from 'node:util';
import type { Command, Option } from 'commander';

/** An option accumulates if its value differs from what `argument` alone would give. */
function hasAccumulated(command: Command, option: Option, argument: string): boolean {
  if (option.variadic) return true;
  if (!option.parseArg) return false;
  const valueAlone = option.parseArg(argument, option.defaultValue);
  return !isDeepStrictEqual(command.getOptionValue(option.attributeName()), valueAlone);
}

/** Makes it an error to repeat an option whose earlier value would be dropped, on `command` and its subcommands. */
export function rejectRepeatedOptions(command: Command): void {
  // `--x` and `--no-x` share an attribute name.
  const seenAttributes = new Set<string>();
  for (const option of command.options) {
    // Commander's own listener was added first, so it has already stored the value.
    command.on(`option:${option.name()}`, (argument: string) => {
      if (seenAttributes.has(option.attributeName()) && !hasAccumulated(command, option, argument)) {
        command.error(`error: option '${option.flags}' may be given only once`);
      }
      seenAttributes.add(option.attributeName());
    });
  }
  for (const subcommand of command.commands) rejectRepeatedOptions(subcommand);
}
