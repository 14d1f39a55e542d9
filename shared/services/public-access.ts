import { createSecretReader } from '../storage/secrets.ts';
import { getVariable } from './environment.ts';

/** The run-time form of the prop `publicAccess`. */
export interface PublicAccess {
  origins: readonly string[];
  /** Absent if no `userSecret` is configured. */
  readUserSecret?: () => Promise<string>;
}

/** Reads the variables that the construct sets on the public functions. */
export function readPublicAccess(): PublicAccess {
  const { USER_SECRET } = process.env;
  return {
    origins: getVariable('PUBLIC_ORIGINS').split(' '),
    readUserSecret: USER_SECRET ? createSecretReader(USER_SECRET) : undefined,
  };
}
