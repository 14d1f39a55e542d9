import { hasBody } from '../api/endpoint.ts';
import { ENDPOINTS } from '../api/endpoints.generated.ts';
import type { AnswerOf, RequestOf, RouteName } from '../api/route-types.ts';
import { createMonotonicClock } from '../domain/events/clock.ts';
import type { MethodArguments } from './method-arguments.ts';
import type { RouteMethods } from './methods.generated.ts';
import { EventQueue } from './queue.ts';
import { type CallOptions, type ClientOptions, sendWithRetries } from './transport.ts';

type TrackedEvent = RequestOf<'record'>['events'][number];
type PagedRouteName = { [Name in RouteName]: 'cursor' extends keyof AnswerOf<Name> ? Name : never }[RouteName];

/** One method for each route, named after its OpenAPI operation, and helpers for batching and pagination. */
export interface Client extends RouteMethods {
  /**
   * Timestamps an event and queues it for `flush`. A client with only a token records it for the token's subject.
   *
   * @example
   * client.track({ user: 'u1', item: 'kettle', type: 'view' });
   * await client.flush();
   */
  track(event: TrackedEvent): void;

  /** Sends the queued events. After a failure, the unsent events stay queued for the next call. */
  flush(options?: CallOptions): Promise<void>;

  /**
   * Iterates over the pages of a list, an export or a user's data by following their cursors.
   *
   * @example
   * for await (const { events } of client.pages('export', { kind: 'events' })) console.log(events.length);
   */
  pages<Name extends PagedRouteName>(name: Name, ...args: MethodArguments<Name>): AsyncGenerator<AnswerOf<Name>>;
}

function formatQueryString(input: object): string {
  const pairs = Object.entries(input).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => `${name}=${encodeURIComponent(value)}`),
  );
  return pairs.length ? `?${pairs.join('&')}` : '';
}

/**
 * Creates a client for the service at `options.url`. Its methods retry a 429, a 5xx or a lost connection until
 * `timeLimitMs` has passed, and reject with an `ApiError`.
 *
 * @example
 * const client = createClient({ url: 'http://127.0.0.1:4280' });
 * await client.record({ events: [{ user: 'u1', item: 'kettle', type: 'cart' }] });
 * const { items } = await client.recommendations({ user: 'u1', n: 4 });
 */
export function createClient(options: ClientOptions): Client {
  const queue = new EventQueue<TrackedEvent>();
  const readClock = createMonotonicClock();

  /** The timestamp makes a retry idempotent: the second copy of an event overwrites the first. */
  function stampEvent(event: TrackedEvent): TrackedEvent {
    return event.at == null ? { ...event, at: readClock() } : event;
  }

  function callRoute<Body>(name: RouteName, rawInput: object = {}, callOptions?: CallOptions): Promise<Body> {
    const { method, path } = ENDPOINTS[name];
    const { events } = rawInput as { events?: TrackedEvent[] };
    const input =
      name === 'record' || name === 'myRecord' ? { ...rawInput, events: events?.map(stampEvent) } : rawInput;
    const target = hasBody({ method })
      ? { path, body: JSON.stringify(input) }
      : { path: path + formatQueryString(input) };
    return sendWithRetries(options, { method, ...target }, callOptions);
  }

  const recordRoute = options.token && !options.credentials ? 'myRecord' : 'record';
  const methods = Object.keys(ENDPOINTS).map((name) => [name, callRoute.bind(undefined, name as RouteName)]);
  return {
    ...Object.fromEntries(methods),
    track: (event: TrackedEvent) => queue.add(stampEvent(event)),
    flush: (callOptions?: CallOptions) => queue.flush((events) => callRoute(recordRoute, { events }, callOptions)),
    async *pages(name: RouteName, input: object = {}, callOptions?: CallOptions) {
      for (let pageInput: object | undefined = input; pageInput;) {
        const page: { cursor?: string } = await callRoute(name, pageInput, callOptions);
        yield page;
        pageInput = page.cursor === undefined ? undefined : { ...input, cursor: page.cursor };
      }
    },
  };
}
