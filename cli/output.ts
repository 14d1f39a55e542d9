import { toUnicodeEscape } from '../shared/domain/text.ts';

/** The flags that select the output format. */
export interface OutputFlags {
  json?: boolean;
}

const CONTROL_CHARACTERS = /[^\P{Cc}\n]/gu;
const PROGRESS_INTERVAL_MS = process.stderr.isTTY ? 100 : 2000;
let lastProgressAt = performance.now();
let progressShown = false;

/** Ids and titles are users' text, whose control characters a terminal would interpret. */
function replaceControlCharacters(text: string): string {
  return text.replace(CONTROL_CHARACTERS, '\uFFFD');
}

/** Writes each control character except the line feed as `\uXXXX`, which is text in CSV and the same value in JSON. */
export function escapeControlCharacters(text: string): string {
  return text.replace(CONTROL_CHARACTERS, toUnicodeEscape);
}

/** `JSON.stringify` leaves DEL and the C1 control characters unescaped, and a terminal interprets them. */
function formatJson(value: unknown): string {
  const json = JSON.stringify(value);
  return process.stdout.isTTY ? escapeControlCharacters(json) : json;
}

/** Erases the progress line, if the terminal shows one. */
export function clearProgress(): void {
  if (progressShown) process.stderr.write('\r\x1b[K');
  progressShown = false;
}

/** Prints `message` to standard error, without its control characters. */
export function printNotice(message: string): void {
  clearProgress();
  process.stderr.write(`${replaceControlCharacters(message)}\n`);
}

/** Prints throttled progress: one redrawn line on a terminal, and otherwise a line per `PROGRESS_INTERVAL_MS`. */
export function printProgress(formatMessage: () => string): void {
  if (performance.now() - lastProgressAt < PROGRESS_INTERVAL_MS) return;
  lastProgressAt = performance.now();
  clearProgress();
  progressShown = process.stderr.isTTY === true;
  const text = formatMessage();
  process.stderr.write(progressShown ? text : `${text}\n`);
}

/** Formats `value` with thousands separators. */
export function formatCount(value: number): string {
  return value.toLocaleString('en-US');
}

/** Prints `result` to standard output: as one JSON document under `--json`, or else as `describe` formats it. */
export function printResult<Result>(flags: OutputFlags, result: Result, describe: (result: Result) => string): void {
  clearProgress();
  process.stdout.write(`${flags.json ? formatJson(result) : replaceControlCharacters(describe(result))}\n`);
}

/** Aligns the columns, omitting those that are empty in every row. */
export function formatTable(heading: string[], rows: string[][]): string {
  const columns = [...heading.keys()].filter((column) => rows.some((row) => row[column]));
  const lines = [heading, ...rows];
  const widths = heading.map((_, column) => lines.reduce((width, row) => Math.max(width, row[column].length), 0));
  return lines
    .map((row) =>
      columns
        .map((column) => row[column].replaceAll('\n', ' ').padEnd(widths[column]))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

/** Formats `value` with at most six significant digits. */
export function formatNumber(value: number): string {
  return String(Number(value.toPrecision(6)));
}

/** Prints an empty result with its explanation, which goes to standard error under `--json`. */
export function printEmpty(flags: OutputFlags, result: object, explanation: string): void {
  if (flags.json) printNotice(explanation);
  printResult(flags, result, () => explanation);
}
