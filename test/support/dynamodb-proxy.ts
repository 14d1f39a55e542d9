import { createServer, type Server } from 'node:http';
import { text } from 'node:stream/consumers';
import { listenOnLoopback } from '../../cli/local/server.ts';

// Faults are injected here, on the wire, so the SDK and the retry layer above it see what they would see on AWS.

/** The fields of DynamoDB's JSON protocol that hold one row, or arrays of rows. */
const ROW_FIELD = /^(Items?|Keys?|ExclusiveStartKey|LastEvaluatedKey|ExpressionAttributeValues|Attributes)$/;

const mapValues = (record, convert) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, convert(value, key)]));

function marshall(value) {
  if (value === null) return { NULL: true };
  if (value instanceof Uint8Array) return { B: Buffer.from(value).toString('base64') };
  if (value instanceof Set) return { SS: [...value] };
  if (Array.isArray(value)) return { L: value.map(marshall) };
  if (typeof value === 'object') return { M: mapValues(value, marshall) };
  return typeof value === 'boolean' ? { BOOL: value } : { [typeof value === 'number' ? 'N' : 'S']: String(value) };
}

function unmarshall({ S, N, B, BOOL, SS, L, M }) {
  if (N !== undefined) return Number(N);
  if (B !== undefined) return Buffer.from(B, 'base64');
  if (SS) return new Set(SS);
  return M ? mapValues(M, unmarshall) : (L?.map(unmarshall) ?? S ?? BOOL ?? null);
}

/** Applies `convert` to each attribute of each row in a request or response. */
function convertRows(message, convert, isRow = false) {
  if (typeof message !== 'object' || message === null) return message;
  if (Array.isArray(message)) return message.map((entry) => convertRows(entry, convert, isRow));
  if (isRow) return mapValues(message, convert);
  return mapValues(message, (value, field) =>
    field === 'Responses'
      ? mapValues(value, (rows) => convertRows(rows, convert, true))
      : convertRows(value, convert, ROW_FIELD.test(field)),
  );
}

/** For an interceptor to throw: the proxy responds with this DynamoDB error. */
export const createServiceError = (name: string, status = 400, message = name) =>
  Object.assign(new Error(message), { name, status });

/** For an interceptor to throw: the proxy closes the connection without a response. */
export const CONNECTION_RESET = new Error('connection reset');

/**
 * Starts a proxy in front of dynalite. `getInterceptor` receives a call's access key id, and may return a function of
 * `({ name, input }, proceed)` that resolves to `{ output }`, as `proceed(input?)` does. Rows are plain objects.
 */
export async function startDynamoDbProxy(database: { endpoint: string; server: Server }, getInterceptor) {
  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const { authorization, 'x-amz-target': target, 'x-amz-date': date, 'content-type': type } = request.headers;
    const intercept = getInterceptor(/Credential=([^/]+)/.exec(authorization)[1]);
    if (!intercept) return void database.server.emit('request', request, response);
    const respond = (status, body) => response.writeHead(status, { 'content-type': type }).end(JSON.stringify(body));
    try {
      const input = convertRows(JSON.parse(await text(request)), unmarshall);
      const proceed = async (forwarded = input) => {
        const headers = { authorization, 'x-amz-target': target, 'x-amz-date': date, 'content-type': type };
        const body = JSON.stringify(convertRows(forwarded, marshall));
        const upstream = await fetch(database.endpoint, { method: 'POST', headers, body });
        const output = await upstream.json();
        if (!upstream.ok) throw createServiceError(output.__type, upstream.status, output.message);
        return { output: convertRows(output, unmarshall) };
      };
      const { output } = await intercept({ name: target.split('.')[1].replace(/Item$/, ''), input }, proceed);
      respond(200, convertRows(output, marshall));
    } catch (error) {
      if (error === CONNECTION_RESET) response.destroy();
      else respond(error.status ?? 400, { __type: error.name, message: error.message });
    }
  });
  return { endpoint: await listenOnLoopback(server, 0), server };
}
