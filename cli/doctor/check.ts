/** The outcome of one check. */
export interface CheckResult {
  name: string;
  passed: boolean;
  detail: string;
  /** What to do about a failure. */
  fix?: string;
}

/** A failure whose fix is known. */
export class CheckFailure extends Error {
  readonly fix: string;

  constructor(detail: string, fix: string) {
    super(detail);
    this.fix = fix;
  }
}

/** One check. `run` resolves to what it found, or to undefined if the check does not apply. */
export interface Check {
  name: string;
  run(): Promise<string | undefined>;
  /** Returns the fix for an error other than a `CheckFailure`. */
  suggestFix(error: Error): string;
}

/** Runs a check. It never rejects, so that one failure does not hide the next. */
export async function runCheck({ name, run, suggestFix }: Check): Promise<CheckResult | undefined> {
  try {
    const detail = await run();
    return detail === undefined ? undefined : { name, passed: true, detail };
  } catch (thrown) {
    const error = thrown as Error;
    return {
      name,
      passed: false,
      detail: error.message,
      fix: error instanceof CheckFailure ? error.fix : suggestFix(error),
    };
  }
}
