import { InputError } from '../domain/errors.ts';

export { DamagedDataError, UnavailableError } from '../storage/errors.ts';

/** The request is well formed, but cannot be done in the present state. */
export class ConflictError extends InputError {
  override readonly name = 'ConflictError';
}

/** The request names a resource that does not exist. */
export class NotFoundError extends InputError {
  override readonly name = 'NotFoundError';
}
