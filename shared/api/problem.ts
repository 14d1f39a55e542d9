import * as z from 'zod/mini';
import { InputError } from '../domain/errors.ts';
import { ConflictError, DamagedDataError, NotFoundError, UnavailableError } from '../services/errors.ts';
import { createJsonResponse, HttpError, type HttpResponse } from './http.ts';

/** The body of an error response: a problem document, as in RFC 9457. */
export interface Problem {
  /** Always `about:blank`. */
  type: string;
  /** The reason phrase of `status`. */
  title: string;
  /** The HTTP status code. */
  status: number;
  /** What failed, and how to correct it. */
  detail: string;
  /** The path of the invalid input field, such as `events[3].rating`. */
  field?: string;
}

export const problemSchema: z.ZodMiniType<Problem> = z.object({
  type: z.string(),
  title: z.string(),
  status: z.number(),
  detail: z.string(),
  field: z.optional(z.string()),
});

const REASON_PHRASES: Record<number, string> = {
  400: 'Bad Request',
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'Not Found',
  405: 'Method Not Allowed',
  409: 'Conflict',
  413: 'Content Too Large',
  414: 'URI Too Long',
  500: 'Internal Server Error',
  502: 'Bad Gateway',
  503: 'Service Unavailable',
};

function classifyError(error: unknown): Pick<Problem, 'status' | 'detail' | 'field'> {
  if (error instanceof HttpError) return { status: error.status, detail: error.message };
  if (error instanceof NotFoundError) return { status: 404, detail: error.message, field: error.field };
  if (error instanceof ConflictError) return { status: 409, detail: error.message, field: error.field };
  if (error instanceof InputError) return { status: 400, detail: error.message, field: error.field };
  if (error instanceof UnavailableError) return { status: 503, detail: `${error.message}. Send the request again.` };
  if (error instanceof DamagedDataError) return { status: 500, detail: error.message };
  return { status: 500, detail: "Unexpected server error. The function's log has the cause." };
}

export function createProblemResponse(error: unknown): HttpResponse {
  const classification = classifyError(error);
  const problem: Problem = { type: 'about:blank', title: REASON_PHRASES[classification.status], ...classification };
  const response = createJsonResponse(problem.status, problem, 'application/problem+json');
  if (problem.status === 503) response.headers['retry-after'] = '1';
  return response;
}
