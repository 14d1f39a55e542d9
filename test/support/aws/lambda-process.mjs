import { pathToFileURL } from 'node:url';
import { peakMb, resetPeakMemory } from '../peak-memory.mjs';

// Emulates Lambda's runtime: loads one bundle, and handles invocations one at a time.

const { handler } = await import(pathToFileURL(process.argv[2]).href);
const initCpu = process.cpuUsage();
let init = { initMs: performance.now(), initCpuMs: (initCpu.user + initCpu.system) / 1000 };

const realNow = Date.now;
let frozenMs = 0;
Date.now = () => realNow() + frozenMs;

process.on('disconnect', () => process.exit());
process.on('message', async ({ event, timeoutMs, idleMs = 0, resetsPeak = false, ...context }) => {
  frozenMs += idleMs;
  if (resetsPeak) resetPeakMemory();
  const [start, cpuStart] = [performance.now(), process.cpuUsage()];
  const getRemainingTimeInMillis = () => timeoutMs - (performance.now() - start);
  const outcome = await handler(event, { ...context, getRemainingTimeInMillis }).then(
    (payload) => ({ payload }),
    ({ name, message }) => ({ error: { errorType: name, errorMessage: message } }),
  );
  const ms = performance.now() - start;
  const { user, system } = process.cpuUsage(cpuStart);
  const usage = { ms, cpuMs: (user + system) / 1000, ...init, peakMb: peakMb() };
  init = undefined;
  // The log lines must arrive before the result.
  process.stdout.write(`${JSON.stringify({ outcome: { ...outcome, ...usage } })}\n`);
});
process.stdout.write(`${JSON.stringify({ outcome: {} })}\n`);
