import { setFlagsFromString } from 'node:v8';

/** A reader retains a file's first rows as its sample, after which V8 would allocate every row in the old generation. */
export function disablePretenuring(): void {
  setFlagsFromString('--no-allocation-site-pretenuring');
}
