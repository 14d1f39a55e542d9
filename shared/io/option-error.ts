import { InputError } from '../domain/errors.ts';
import { type FileOption, toFlag } from './options.ts';

/** An option value that resolves a rejection. */
export interface Remedy {
  option: FileOption;
  value: string | true;
  /** When to choose it, such as "To read it as ratings". */
  purpose: string;
  /** `value` has a placeholder that the user must replace. */
  isTemplate?: boolean;
}

/** Why a file was rejected, and the options that would resolve it. */
export interface Rejection {
  /** Names no command-line flag. */
  problem: string;
  remedies: Remedy[];
}

function formatRemedy({ option, value, purpose }: Remedy): string {
  if (value === true) return `${purpose}, pass ${toFlag(option)}`;
  const argument = /^[\w=,.-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`;
  return `${purpose}, pass ${toFlag(option)} ${argument.replace(/\p{Cc}/gu, ' ')}`;
}

/** A rejection that an option resolves. `message` is the wording for the command line, which ends with `hint`. */
export class FileOptionError extends InputError {
  readonly problem: string;
  readonly remedies: Remedy[];

  constructor(problem: string, remedies: Remedy[], { field, hint }: { field?: string; hint?: string } = {}) {
    super([problem, ...remedies.map(formatRemedy), ...(hint ? [hint] : [])].join('. '), field);
    this.problem = problem;
    this.remedies = remedies;
  }
}

/** Converts `error` to a form without command-line flags. */
export function toRejection(error: InputError): Rejection {
  return error instanceof FileOptionError
    ? { problem: error.problem, remedies: error.remedies }
    : { problem: error.message, remedies: [] };
}
