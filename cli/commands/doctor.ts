import { Command } from 'commander';
import type { CheckResult } from '../doctor/check.ts';
import { type OutputFlags, printResult } from '../output.ts';

function describeCheck({ name, passed, detail, fix }: CheckResult): string {
  return passed ? `ok    ${name}: ${detail}` : `FAIL  ${name}: ${detail}\n      Fix: ${fix}`;
}

function describeChecks(checks: (CheckResult & { url: string })[]): string {
  const sections = Array.from(
    Map.groupBy(checks, ({ url }) => url),
    ([url, results]) => [url, ...results.map(describeCheck)].join('\n'),
  );
  const failureCount = checks.filter(({ passed }) => !passed).length;
  const summary = failureCount > 0 ? `${failureCount} of ${checks.length} checks failed.` : 'Every check passed.';
  return [...sections, summary].join('\n\n');
}

/** `alsoliked doctor`. */
export const doctorCommand = new Command('doctor')
  .description('check a deployed stack, and name the fix for each failure')
  .requiredOption('--stack <name>', 'the CloudFormation stack')
  .option('--region <name>', 'the AWS region, where your AWS settings do not give it')
  .option('--json', 'print one JSON document')
  .action(async (flags: OutputFlags & { stack: string; region?: string }) => {
    // The AWS SDK is loaded only here, which keeps the other commands quick to start.
    const checks = await (await import('../doctor/diagnose.ts')).diagnoseStack(flags.stack, flags.region);
    const passed = checks.every((check) => check.passed);
    printResult(flags, { passed, checks }, () => describeChecks(checks));
    if (!passed) process.exitCode = 1;
  });
