import { STEP_ERROR_NAMES } from '../../deployment/contract.ts';
import { InputError } from '../../domain/errors.ts';
import { DamagedDataError, LeaseLostError, UnavailableError } from '../../storage/errors.ts';

function getStepErrorName(error: unknown): string {
  if (error instanceof LeaseLostError) return STEP_ERROR_NAMES.leaseLost;
  if (error instanceof DamagedDataError) return STEP_ERROR_NAMES.damagedData;
  if (error instanceof InputError) return STEP_ERROR_NAMES.invalidInput;
  return error instanceof UnavailableError ? STEP_ERROR_NAMES.unavailable : STEP_ERROR_NAMES.unexpected;
}

/** Lambda reports an error's `name` to Step Functions. */
export function toStepError(cause: unknown): Error {
  const message = cause instanceof Error ? cause.message : String(cause);
  return Object.assign(new Error(message, { cause }), { name: getStepErrorName(cause) });
}
