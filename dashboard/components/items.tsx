import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Item } from '../../shared/domain/catalog/item.ts';
import type { ItemDetails } from '../api.ts';
import { getTitle } from '../format.ts';
import { buildLink } from '../route.ts';

const HUES = [25, 60, 100, 145, 185, 230, 270, 305, 345];

function computeHue(text: string): number {
  return HUES[[...text].reduce((sum, character) => (sum * 31 + character.charCodeAt(0)) % 65_521, 0) % HUES.length];
}

/** Returns `data.image` if it is an absolute HTTP or HTTPS URL of another origin, without credentials. */
function getImageUrl({ data }: Item): string | undefined {
  const { image } = Object(data);
  if (typeof image !== 'string' || !URL.canParse(image)) return undefined;
  const { protocol, origin, username, password, href } = new URL(image);
  return /^https?:$/.test(protocol) && origin !== location.origin && !username && !password ? href : undefined;
}

/** Shows the image in `data.image`. Until it loads, or without one, shows the emoji in `data.icon`, or else initials. */
export function Thumbnail({ item }: { item: Item }): JSX.Element {
  const imageUrl = getImageUrl(item);
  const [loadedUrl, setLoadedUrl] = useState<string>();
  const { icon } = Object(item.data);
  const isEmoji = typeof icon === 'string' && icon.length <= 8 && /^\p{Extended_Pictographic}/u.test(icon);
  const initials = (getTitle(item).match(/(?<![\p{L}\p{N}'’])[\p{L}\p{N}]/gu) ?? ['#']).slice(0, 2).join('');
  return (
    <span
      class={isEmoji ? 'thumbnail emoji' : 'thumbnail'}
      style={{ '--hue': computeHue(item.categories?.[0] ?? item.id) }}
      aria-hidden="true"
    >
      {isEmoji ? icon : initials}
      {imageUrl && (
        <img
          key={imageUrl}
          alt=""
          loading="lazy"
          referrerpolicy="no-referrer"
          src={imageUrl}
          class={loadedUrl === imageUrl ? 'loaded' : undefined}
          onLoad={() => setLoadedUrl(imageUrl)}
        />
      )}
    </span>
  );
}

export function Avatar({ user }: { user: string }): JSX.Element {
  return (
    <span class="thumbnail avatar" style={{ '--hue': computeHue(user) }} aria-hidden="true">
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <path d="M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M4.5 20a7.5 6.5 0 0 1 15 0z" />
      </svg>
    </span>
  );
}

export function formatCategories({ categories = [] }: Item): string {
  return categories.join(' · ');
}

interface ItemRowProps {
  item: ItemDetails;
  /** Rendered under the title. Defaults to the categories. */
  detail?: ComponentChildren;
  /** Rendered at the end of the row. */
  children?: ComponentChildren;
  /** Renders the row as a button instead of a link to the item. */
  onSelect?(id: string): void;
}

export function ItemRow({ item, detail, children, onSelect }: ItemRowProps): JSX.Element {
  const content = (
    <>
      <Thumbnail item={item} />
      <span class="text-block">
        <bdi class="title">{getTitle(item)}</bdi>
        <span class="detail">{detail || formatCategories(item)}</span>
      </span>
      {item.listing?.listed === false && <span class="tag warning">Not listed</span>}
      {children}
    </>
  );
  return onSelect ? (
    <button type="button" class="row" onClick={() => onSelect(item.id)}>
      {content}
    </button>
  ) : (
    <a class="row" href={buildLink('explore', { item: item.id })}>
      {content}
    </a>
  );
}

export function UserChips({ users }: { users: string[] }): JSX.Element {
  return (
    <ul class="chips">
      {users.map((user) => (
        <li key={user}>
          <a class="chip" href={buildLink('explore', { user })}>
            <Avatar user={user} />
            <bdi>{user}</bdi>
          </a>
        </li>
      ))}
    </ul>
  );
}
