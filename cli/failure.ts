import { InputError } from '../shared/domain/errors.ts';
import { printNotice } from './output.ts';

const SYSTEM_ERRORS: Record<string, string> = {
  ENOENT: 'there is no such file or directory',
  EISDIR: 'that is a directory, not a file',
  ENOTDIR: 'part of that path is not a directory',
  EACCES: 'permission was denied',
  ENOSPC: 'the disk is full',
};

function describeFailure(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof InputError) return error.message;
  const { code = '', path } = error as NodeJS.ErrnoException;
  if (Object.hasOwn(SYSTEM_ERRORS, code)) return `${path ?? 'Cannot use the file'}: ${SYSTEM_ERRORS[code]}`;
  return process.env.ALSOLIKED_DEBUG ? (error.stack ?? error.message) : error.message;
}

/** Ends the command with one message and no stack trace. */
export function fail(error: unknown): never {
  // A reader such as `head` closed the pipe, which is not an error.
  if ((error as NodeJS.ErrnoException | undefined)?.code === 'EPIPE') process.exit(0);
  printNotice(`alsoliked: ${describeFailure(error)}`);
  process.exit(1);
}
