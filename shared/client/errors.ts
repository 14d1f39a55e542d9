import type { Problem } from '../api/problem.ts';

/**
 * The service rejected a request, or did not respond in time.
 *
 * @example
 * try {
 *   await client.popular({ n: 0 });
 * } catch (error) {
 *   if (error instanceof ApiError) console.log(error.status, error.problem?.field);
 * }
 */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  /** The HTTP status, or 0 if there was no response. */
  readonly status: number;
  /** The service's problem document. Errors from the gateway (403, 429) have none. */
  readonly problem?: Problem;

  constructor(message: string, status: number, problem?: Problem, options?: ErrorOptions) {
    super(message, options);
    this.status = status;
    this.problem = problem;
  }

  /** Whether the same request may succeed later. */
  get retryable(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export async function readApiError(response: Response): Promise<ApiError> {
  const { status, statusText, headers } = response;
  const text = await response.text();
  if (headers.get('content-type')?.startsWith('application/problem+json')) {
    const problem: Problem = JSON.parse(text);
    return new ApiError(problem.detail, status, problem);
  }
  const hint =
    status === 403 || status === 401 ? '. Check the credentials, and that they hold the grant for this route' : '';
  return new ApiError(`The service responded with ${status} ${statusText}: ${text.slice(0, 200)}${hint}`, status);
}
