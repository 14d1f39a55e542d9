import { peakMb } from '../test/support/peak-memory.mjs';

// Loaded into the command, so that it ends by saying what it used. `maxRSS` is in KB.
process.on('exit', () => console.error(JSON.stringify({ ...process.resourceUsage(), maxRSS: peakMb() * 1024 })));
