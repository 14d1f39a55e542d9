import type { JSX } from 'preact';
import type { Grant } from '../../../shared/api/endpoint.ts';
import { api, BASE_URL } from '../../api.ts';
import { Card, Heading } from '../../components/card.tsx';
import { QueryView } from '../../components/states.tsx';
import { useQuery } from '../../hooks.ts';
import type { Route } from '../../route.ts';
import { useService } from '../../service.ts';
import { EVENT_TYPE_DESCRIPTIONS } from './descriptions.ts';
import { OperationDetails } from './operation.tsx';
import type { Operation } from './schema.ts';

const TITLE_BY_GRANT: Record<Grant, string> = {
  read: 'Lists',
  record: 'Events and users',
  catalog: 'Catalog',
  admin: 'Operations',
  me: 'From a browser',
};

async function fetchOperations(): Promise<Operation[]> {
  const paths = (await api.openapi()).paths as Record<string, Record<string, Operation>>;
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, method, path })),
  );
}

function EventTypes(): JSX.Element {
  const { eventWeights } = useService().status.settings;
  const weights = new Map(Object.entries(eventWeights));
  const descriptions = new Map(Object.entries(EVENT_TYPE_DESCRIPTIONS));
  return (
    <Card title="Event types" hint="The values of an event's type. A weight is its strength, where a like is 1">
      <dl class="properties">
        {[...new Set([...weights.keys(), ...descriptions.keys()])].map((type) => [
          <dt key={type}>
            <code>{type}</code>
          </dt>,
          <dd key={`${type}:`}>
            {descriptions.get(type) ?? 'A custom type, from the eventWeights setting'}{' '}
            {weights.has(type) && <span class="tag">weight {weights.get(type)}</span>}
          </dd>,
        ])}
      </dl>
    </Card>
  );
}

export function Reference({ query }: Pick<Route, 'query'>): JSX.Element {
  const { remote } = useService().host;
  const operations = useQuery(fetchOperations, []);
  const popular = useQuery(() => api.popular({ n: 1 }), []);
  const context = { baseUrl: remote?.url ?? BASE_URL, region: remote?.region, itemId: popular.value?.items[0]?.id };
  return (
    <>
      <Heading title="API reference">
        At <code>{context.baseUrl}</code>, from <a href="openapi.json">openapi.json</a>. Open a route for a request to
        copy. Repeat a query parameter to give a list. Errors are RFC 9457 problem documents.
      </Heading>
      <QueryView query={operations}>
        {(allOperations) =>
          Object.entries(TITLE_BY_GRANT).map(([grant, title]) => [
            <Card
              key={grant}
              title={title}
              aside={<span class="tag">{grant === 'me' ? 'JWT' : `${grant} grant`}</span>}
            >
              <div>
                {allOperations
                  .filter(({ tags }) => tags.includes(grant))
                  .map((operation) => (
                    <OperationDetails
                      key={operation.operationId}
                      operation={operation}
                      context={context}
                      isLinked={operation.operationId === query.get('operation')}
                    />
                  ))}
              </div>
            </Card>,
            grant === 'record' && <EventTypes key="event-types" />,
          ])
        }
      </QueryView>
    </>
  );
}
