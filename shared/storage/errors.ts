/** DynamoDB is throttling, slow or out of reach. Nothing is lost, and the same call can be made again. */
export class UnavailableError extends Error {
  override readonly name = 'UnavailableError';
}

/** A stored row cannot be read. The message says how to mend it. */
export class DamagedDataError extends Error {
  override readonly name = 'DamagedDataError';
}

/** The model being read has been replaced. Read the pointer again and start over. */
export class ModelReplacedError extends Error {
  override readonly name = 'ModelReplacedError';
}

/** Another rebuild, or a rollback, has taken over from this run. */
export class LeaseLostError extends Error {
  override readonly name = 'LeaseLostError';
}
