import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Method } from '../../../shared/domain/settings.ts';
import { api, type Result } from '../../api.ts';
import { Card } from '../../components/card.tsx';
import { MethodSelect } from '../../components/controls.tsx';
import { Avatar, UserChips } from '../../components/items.tsx';
import { Results } from '../../components/results.tsx';
import { EmptyState, QueryView } from '../../components/states.tsx';
import { formatQuantity, METHOD_NAMES } from '../../format.ts';
import { type Route, setQueryParameters } from '../../route.ts';
import { useListQuery, useModelQuery, useService } from '../../service.ts';
import { groupByProduct, History, type ProductHistory, type StoredEvent } from './history.tsx';

/** Paging stops at this many events, since a crawler's history is unbounded. */
const MAX_EVENTS = 20_000;

const METHOD_METADATA: Record<Method, { source: Result['source']; hint: string }> = {
  'item-based': { source: 'collaborative', hint: 'Items related to those in the history' },
  'user-based': { source: 'collaborative', hint: 'What the most similar users liked' },
  'slope-one': { source: 'collaborative', hint: 'The highest predicted ratings' },
  content: { source: 'content', hint: 'Alike in the catalog' },
  social: { source: 'social', hint: 'What the people they follow liked' },
};

interface UserDetails {
  history: ProductHistory;
  followedUsers: string[];
  summary: string;
}

async function fetchUser(user: string): Promise<UserDetails> {
  const events: StoredEvent[] = [];
  const followedUsers: string[] = [];
  let storedId = user;
  let isTruncated = false;
  for await (const page of api.pages('getUser', { user })) {
    events.push(...page.events);
    followedUsers.push(...page.connections.flatMap((link) => (link.user === page.user ? link.friend : [])));
    storedId = page.user;
    isTruncated = page.cursor !== undefined;
    if (events.length >= MAX_EVENTS) break;
  }
  const history = await groupByProduct(events);
  const counts = `${formatQuantity(events.length, 'event')} on ${formatQuantity(history.eventsByProduct.size, 'product')}`;
  // The stored id differs for an e-mail address, which is hashed, and for a merged visitor.
  const alias = storedId === user ? '' : ` · stored as ${storedId}`;
  return { history, followedUsers, summary: `${isTruncated ? 'At least ' : ''}${counts}${alias}` };
}

function SimilarUsers({ user }: { user: string }): JSX.Element {
  const similar = useModelQuery(() => api.similarUsers({ user }), []);
  return (
    <Card title="Similar users">
      <QueryView query={similar}>
        {({ users }) =>
          users.length > 0 ? <UserChips users={users.map(({ id }) => id)} /> : <p class="hint">None yet.</p>
        }
      </QueryView>
    </Card>
  );
}

export function UserView({ user, query }: { user: string } & Pick<Route, 'query'>): JSX.Element {
  const { methods } = useService().status.settings;
  const [method = methods[0], versus] = ['method', 'versus'].map((name) =>
    methods.find((enabled) => enabled === query.get(name)),
  );
  const [highlightedIds, setHighlightedIds] = useState<string[]>([]);
  const details = useModelQuery(() => fetchUser(user), []);
  const lists = [
    useListQuery(() => api.recommendations({ user, method }), [method]),
    useListQuery(async () => (versus ? api.recommendations({ user, method: versus }) : { items: [] }), [versus]),
  ];
  const results = lists.map(({ value }) => value?.results ?? []);
  const ids = results.map((list) => list.map(({ id }) => id));
  const sharedIds = ids[0].filter((id) => ids[1].includes(id));
  const reasonIds = results.flat().flatMap(({ because = [] }) => because);
  const followedUsers = details.value?.followedUsers ?? [];
  return (
    <>
      <header class="entity-header">
        <Avatar user={user} />
        <div class="text-block">
          <h1>
            <bdi>{user}</bdi>
          </h1>
          <p class="labels">{details.value?.summary ?? 'User'}</p>
        </div>
        <div class="actions">
          <MethodSelect
            label="Method"
            methods={methods}
            selected={method}
            onChange={(value) => setQueryParameters({ method: value })}
          />
          <MethodSelect
            label="Compare with"
            emptyLabel="Nothing"
            methods={methods}
            selected={versus}
            onChange={(value) => setQueryParameters({ versus: value })}
          />
        </div>
      </header>
      <div class={versus ? 'columns three' : 'columns two'}>
        <Card title="History" hint="Newest first">
          <QueryView query={details}>
            {({ history }) => (
              <History {...history} query={query} reasonIds={reasonIds} highlightedIds={highlightedIds} />
            )}
          </QueryView>
        </Card>
        {(versus ? [method, versus] : [method]).map((listMethod, index) => (
          <Card
            key={index}
            title={versus ? METHOD_NAMES[listMethod] : 'Recommended'}
            hint={METHOD_METADATA[listMethod].hint}
            aside={index === 1 && ids[1].length > 0 && <span class="tag">{sharedIds.length} in both</span>}
          >
            <Results
              query={lists[index]}
              source={METHOD_METADATA[listMethod].source}
              sharedIds={sharedIds}
              onHighlight={setHighlightedIds}
              empty={<EmptyState title="Nothing to recommend yet" />}
            />
          </Card>
        ))}
      </div>
      {methods.includes('user-based') && <SimilarUsers user={user} />}
      {followedUsers.length > 0 && (
        <Card title="Follows">
          <UserChips users={followedUsers} />
        </Card>
      )}
    </>
  );
}
