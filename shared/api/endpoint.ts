/** The permission that a route requires. `me` is a JWT, for browsers; the others are IAM grants. */
export type Grant = 'record' | 'read' | 'catalog' | 'admin' | 'me';
export type ApiFunction = 'record' | 'recommend' | 'admin';

/** The part of a route that the gateway, the grants and the client use. */
export interface Endpoint {
  /** GET and DELETE take their input in the query string, and the others in a JSON body. */
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  grant: Grant;
  /** The Lambda function that handles the route. */
  servedBy: ApiFunction;
}

export function hasBody({ method }: Pick<Endpoint, 'method'>): boolean {
  return method !== 'GET' && method !== 'DELETE';
}
