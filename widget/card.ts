import { configuration } from './configuration.ts';
import type { ListItem } from './list-loader.ts';

/** Creates an element that the page can style as `::part(part)`. */
export function createPart(tagName: string, part: string, ...children: (Node | string)[]): HTMLElement {
  const element = document.createElement(tagName);
  element.setAttribute('part', part);
  element.append(...children);
  return element;
}

/** Resolves `value` against the page. Returns undefined unless the result is an HTTP or HTTPS URL. */
function toHttpUrl(value: unknown): string | undefined {
  try {
    return typeof value === 'string' && value
      ? new URL(value, document.baseURI).href.match(/^https?:.*/)?.[0]
      : undefined;
  } catch {
    return undefined;
  }
}

function getLinkUrl({ id, data }: ListItem): string | undefined {
  return toHttpUrl(data?.url ?? configuration.itemUrl?.replaceAll('{id}', encodeURIComponent(id)));
}

function formatPrice({ data, price }: ListItem): string {
  const { currency } = configuration;
  const value = data?.price ?? price;
  if (typeof value !== 'number') return typeof value === 'string' ? value : '';
  try {
    const options: Intl.NumberFormatOptions = currency ? { style: 'currency', currency } : { minimumFractionDigits: 2 };
    return value.toLocaleString(document.documentElement.lang || undefined, options);
  } catch {
    // The page's language tag or currency code is invalid.
    return value.toFixed(2);
  }
}

/** `name` is `id`, `title`, `price` or a key of `data`. */
function formatField(item: ListItem, name = ''): string {
  if (name === 'price') return formatPrice(item);
  const value = name === 'id' ? item.id : name === 'title' ? (item.title ?? item.id) : item.data?.[name];
  return typeof value === 'string' || typeof value === 'number' ? `${value}` : '';
}

export function createDefaultCard(item: ListItem): HTMLElement {
  const title = formatField(item, 'title');
  const [imageUrl, href] = [toHttpUrl(item.data?.image), getLinkUrl(item)];
  const placeholder = formatField(item, 'icon') || ([...title][0] ?? '');
  const media = createPart('span', 'media', placeholder);
  media.ariaHidden = 'true';
  if (imageUrl) {
    const onerror = (): void => media.replaceChildren(placeholder);
    media.replaceChildren(
      Object.assign(createPart('img', 'image'), { alt: '', loading: 'lazy', onerror, src: imageUrl }),
    );
  }
  const link = createPart(
    'a',
    'link',
    media,
    createPart('span', 'title', title),
    createPart('span', 'price', formatPrice(item)),
  );
  if (href) link.setAttribute('href', href);
  return createPart('div', 'card', link);
}

/** Clones `template`, and sets the text of each `data-field`, and the URL of each link and image that has none. */
export function createTemplateCard(item: ListItem, template: HTMLTemplateElement): HTMLElement {
  const card = document.createElement('div');
  card.slot = 'card';
  card.append(document.importNode(template.content, true));
  for (const element of card.querySelectorAll<HTMLElement>('[data-field]:not(script,style)')) {
    element.textContent = formatField(item, element.dataset.field);
  }
  const setMissingUrls = (tagName: string, attribute: string, url: string | undefined): void => {
    if (url)
      for (const element of card.querySelectorAll(`${tagName}:not([${attribute}])`))
        element.setAttribute(attribute, url);
  };
  setMissingUrls('a', 'href', getLinkUrl(item));
  setMissingUrls('img', 'src', toHttpUrl(item.data?.image));
  return card;
}
