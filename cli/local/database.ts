import type { RequestListener, Server } from 'node:http';
import { AbstractValueIterator } from 'abstract-level';
import dynalite from 'dynalite';
import { Level } from 'level';
import { InputError } from '../../shared/domain/errors.ts';
import { isForeign, listenOnLoopback } from './server.ts';

// dynalite ends a Query early by calling `return`, which these iterators lack, so each Query would leak one.
Object.assign(AbstractValueIterator.prototype, {
  return(this: { close(): Promise<void> }) {
    return this.close();
  },
});

/** Opens a LevelDB directory, whose lock the operating system releases when the process ends. */
async function openExclusively(path: string, dataPath: string): Promise<Level> {
  const database = new Level(path);
  await database.open().catch((error) => {
    if (error.cause?.code !== 'LEVEL_LOCKED') throw error.cause ?? error;
    throw new InputError(
      `Another "alsoliked dev" is using ${dataPath}: stop it, or give this one its own --data directory`,
    );
  });
  return database;
}

/**
 * dynalite starts on a locked directory and crashes at its first request. Checking its lock is not enough, because
 * two processes can both pass the check before either opens it, so a second lock is held for the server's lifetime.
 */
async function acquireLock(path: string): Promise<Level> {
  const lock = await openExclusively(`${path}.lock`, path);
  await (await openExclusively(path, path)).close();
  return lock;
}

/** Starts the DynamoDB emulator on a free loopback port. With no path it keeps its data in memory. */
export async function startDatabase(path?: string): Promise<{ endpoint: string; server: Server }> {
  const lock = path === undefined ? undefined : await acquireLock(path);
  const server = dynalite({ path, createTableMs: 0 });
  server.on('close', () => lock?.close());
  server.keepAliveTimeout = 0;
  // dynalite takes any credentials and allows any origin, so a web page could otherwise read the data.
  const [handleRequest] = server.listeners('request') as RequestListener[];
  server.removeListener('request', handleRequest);
  server.on('request', (request, response) => {
    if (isForeign(request)) response.writeHead(403).end();
    else handleRequest(request, response);
  });
  return { endpoint: await listenOnLoopback(server, 0), server };
}
