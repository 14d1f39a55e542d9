import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** The path of the built command. */
export const CLI = fileURLToPath(new URL('../dist/cli.js', import.meta.url));

/** Returns the path of a Python script in `peers`. */
export function getPeerScriptPath(name: string): string {
  return fileURLToPath(new URL(`peers/${name}.py`, import.meta.url));
}

/** Runs `program` to completion and returns its standard output. */
export function runProgram(program: string, ...args: (string | number)[]): string {
  return execFileSync(program, args.map(String), { encoding: 'utf8', maxBuffer: 2 ** 29, stdio: 'pipe' });
}

/** Runs `program` and parses its standard output as JSON. */
export function runJson<Output>(program: string, ...args: (string | number)[]): Output {
  return JSON.parse(runProgram(program, ...args));
}
