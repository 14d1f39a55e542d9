/** The command-line options that every benchmark receives. */
export interface BenchOptions {
  /** The directory of the public data sets, with one subdirectory each. Without it, only generated data is timed. */
  data?: string;
  /** A Python with the peers installed. Without it, peers are left out. */
  python?: string;
  /** For generated files. */
  scratch: string;
  /** Leave out the inputs of ten million rows. */
  quick: boolean;
}

/** A measurement and its baseline from the same run. Lower is better, except for accuracy. */
export interface Measurement {
  workload: string;
  ours: number;
  baseline: string;
  /** NaN if the baseline did not run. */
  theirs: number;
  unit: string;
  goal: string;
}
