import { LOCAL_PORT } from '../local/address.ts';
import { printNotice, printResult } from '../output.ts';
import { parsePort } from '../parsers.ts';
import { createServiceCommand, resolveServiceAccess, type ServiceFlags } from '../service-options.ts';

/** `alsoliked dashboard`. */
export const dashboardCommand = createServiceCommand('dashboard', "serve a service's dashboard on this machine")
  .option('--port <number>', '0 picks a free one', parsePort, LOCAL_PORT + 1)
  .action(async (flags: ServiceFlags & { port: number }) => {
    const access = await resolveServiceAccess(flags);
    // A dynamic import keeps this module out of the other commands' startup time.
    const { serveRemoteDashboard } = await import('../dashboard/remote.ts');
    const url = await serveRemoteDashboard(flags.port, flags.stack ?? new URL(access.url).host, access);
    if (flags.json) printNotice(`Listening on ${url}`);
    printResult(
      flags,
      { url },
      () =>
        `Listening on ${url}\n\nOpen it for the dashboard of ${access.url}. Keep the URL private: it grants your access until this command stops.`,
    );
  });
