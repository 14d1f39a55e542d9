import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { createClient } from '../../shared/client/index.ts';
import { CLI, temporaryDirectory } from './command.ts';

const running = new Set<() => Promise<void>>();
afterAll(() => Promise.all([...running].map((stop) => stop())));

/** Starts the built `alsoliked dev` on a free port and, unless `--data` is given, a new data directory. */
export async function startDev(...args) {
  const data = args.includes('--data') ? [] : ['--data', mkdtempSync(join(temporaryDirectory, 'data-'))];
  const child = spawn(process.execPath, [CLI, 'dev', '--port', '0', ...data, ...args.map(String)], {
    cwd: temporaryDirectory,
  });
  const exited = once(child, 'exit');
  const stop = async (signal: NodeJS.Signals = 'SIGTERM') => {
    running.delete(stop);
    child.kill(signal);
    await exited;
  };
  running.add(stop);
  const output = { stdout: '', stderr: '' };
  child.stderr.on('data', (chunk) => {
    output.stderr += chunk;
  });
  const url: string = await new Promise((resolve, reject) => {
    child.stdout.on('data', (chunk) => {
      output.stdout += chunk;
      const found = /Listening on (\S+)\n/.exec(output.stdout);
      if (found) resolve(found[1]);
    });
    exited.then(() => reject(new Error(output.stderr)));
  });
  return { url, client: createClient({ url, timeLimitMs: 60_000 }), output, stop };
}
