import { readFileSync, writeFileSync } from 'node:fs';

/** The most memory that this process has held, in MB. On Linux, `maxRSS` starts from the parent's. */
export function peakMb() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS / 1024;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'latin1'))[1]) / 1024;
}

/** On Linux, lowers the value of `peakMb` to the current size of the process. */
export function resetPeakMemory() {
  if (process.platform === 'linux') writeFileSync('/proc/self/clear_refs', '5');
}
