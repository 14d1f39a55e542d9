import { randomUUID } from 'node:crypto';
import { createWriteStream, mkdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';

/** A request body in a temporary file. Disposing of it deletes the file. */
export interface Upload extends Disposable {
  path: string;
  /** Replaces the temporary path in `message` with the user's file name. */
  restoreFileName(message: string): string;
}

/**
 * Uploads hold personal data, so `directory` is deleted when the process exits or gets a termination signal, and now,
 * in case the previous process was killed.
 */
export function registerUploadCleanup(directory: string): void {
  const deleteDirectory = (): void => rmSync(directory, { recursive: true, force: true });
  deleteDirectory();
  process.once('exit', deleteDirectory);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.once(signal, () => {
      deleteDirectory();
      // A listener disables the default action, so the signal is raised again.
      if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
    });
  }
}

export async function saveUpload(directory: string, body: Readable, fileName: string): Promise<Upload> {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const extension = /(\.\w{1,8}){1,2}$/.exec(fileName)?.[0] ?? '';
  const path = join(directory, randomUUID() + extension);
  using cleanup = new DisposableStack();
  cleanup.defer(() => rmSync(path, { force: true }));
  await pipeline(body, createWriteStream(path, { mode: 0o600 }));
  return Object.assign(cleanup.move(), {
    path,
    restoreFileName: (message: string) =>
      message.replaceAll(path, () => fileName).replaceAll(basename(path), () => fileName),
  });
}
