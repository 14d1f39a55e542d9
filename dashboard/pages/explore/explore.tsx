import type { JSX } from 'preact';
import { SearchBox } from '../../components/controls.tsx';
import { buildLink, navigate, type Route } from '../../route.ts';
import { ItemView } from './item.tsx';
import { openBestMatch, SearchMatches, Suggestions } from './search.tsx';
import { UserView } from './user.tsx';

export function Explore({ query }: Pick<Route, 'query'>): JSX.Element {
  const [user, item, text] = ['user', 'item', 'q'].map((name) => query.get(name) ?? '');
  const handleSubmit = (event: Event): void => {
    event.preventDefault();
    if (text.trim()) openBestMatch(text);
  };
  return (
    <>
      {!user && !item && <h1 class="visually-hidden">Explore</h1>}
      <form onSubmit={handleSubmit}>
        <SearchBox
          label="Find a title, id or e-mail address"
          text={text}
          onInput={(q) => navigate(buildLink('explore', { q }), { replace: text !== '' })}
        />
      </form>
      {user ? (
        <UserView key={user} user={user} query={query} />
      ) : item ? (
        <ItemView key={item} id={item} />
      ) : text.trim() ? (
        <SearchMatches text={text} query={query} />
      ) : (
        <Suggestions />
      )}
    </>
  );
}
