import { InputError } from '../domain/errors.ts';

// The app's boundary is the Fetch API's, typed structurally so that no adapter has to construct its classes: the first
// use of `Request` or `Response` loads undici, which adds about a quarter to the CPU time of a cold start.

/** The members of the standard `Request` that the app reads. */
export interface HttpRequest extends Pick<Request, 'method' | 'url' | 'bytes'> {
  readonly headers: Pick<Headers, 'get'>;
}

/** The arguments of the standard `Response`: `new Response(response.body, response)`. */
export interface HttpResponse extends ResponseInit {
  status: number;
  headers: Record<string, string>;
  body: string;
}

/** An input error with an explicit HTTP status. */
export class HttpError extends InputError {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function createJsonResponse(status: number, value: unknown, mediaType = 'application/json'): HttpResponse {
  const headers = { 'content-type': mediaType, 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };
  return { status, headers, body: JSON.stringify(value) };
}
