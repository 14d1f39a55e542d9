import { createDefaultCard, createPart, createTemplateCard } from './card.ts';
import { flushEvents, track, trackImpression } from './events.ts';
import { type List, loadList } from './list-loader.ts';
import { STYLES } from './styles.ts';
import { observeVisibility } from './visibility.ts';

export const TAG_NAME = 'alsoliked-list';
const SKELETON_CARD_COUNT = 6;

/** Parses the `items` attribute. Anything but a JSON array is an empty list. */
function parseItems(json: string | null): unknown[] {
  try {
    return [...JSON.parse(json || '[]').values()];
  } catch {
    console.warn('alsoliked: items must be a JSON array of ids, not', json);
    return [];
  }
}

/** Defines `<alsoliked-list>`. The class is created here so that a server-side renderer can import the module. */
export function defineListElement(): void {
  const styleSheet = new CSSStyleSheet();
  styleSheet.replaceSync(STYLES);

  class ListElement extends HTMLElement {
    static observedAttributes = ['placement', 'item', 'items', 'heading'];
    readonly #heading = createPart('h2', 'heading');
    readonly #row = createPart('div', 'list');
    #cards: HTMLElement[] = [];
    /** Identifies the latest load, so that an earlier response is ignored. */
    #loadCount = 0;
    #stopObserving?: () => void;

    constructor() {
      super();
      const root = this.attachShadow({ mode: 'open' });
      root.adoptedStyleSheets = [styleSheet];
      root.append(this.#heading, this.#row, createPart('slot', 'fallback'));
      this.#row.role = 'list';
    }

    connectedCallback(): void {
      void this.refresh();
    }

    disconnectedCallback(): void {
      this.#stopObserving?.();
    }

    attributeChangedCallback(name: string, oldValue: string | null, value: string | null): void {
      if (name === 'heading') this.#heading.textContent = this.#row.ariaLabel = value;
      else if (value !== oldValue && this.#loadCount) void this.refresh();
    }

    /** Loads the list again. Calls in the same task share one request. */
    async refresh(): Promise<void> {
      const loadId = ++this.#loadCount;
      await undefined;
      if (loadId !== this.#loadCount || !this.isConnected) return;
      this.#stopObserving?.();
      const createSkeleton = (): HTMLElement => createDefaultCard({ id: '' });
      this.#showCards('loading', Array.from({ length: SKELETON_CARD_COUNT }, createSkeleton));
      const [placement, item, items] = ['placement', 'item', 'items'].map((name) => this.getAttribute(name));
      const list = placement
        ? await loadList(placement, [...parseItems(items), ...(item ? [item] : [])])
        : { items: [] };
      if (loadId === this.#loadCount && this.isConnected) this.#render(list);
    }

    #showCards(state: 'loading' | 'ready' | 'empty', cards: HTMLElement[]): void {
      for (const card of this.#cards) card.remove();
      this.#cards = cards;
      for (const card of cards) card.role = 'listitem';
      this.#row.replaceChildren(Object.assign(document.createElement('slot'), { name: 'card' }));
      // A template's cards are in the light DOM, where the page's styles apply to them.
      (cards[0]?.slot ? this : this.#row).append(...cards);
      this.#row.ariaBusy = `${state === 'loading'}`;
      this.setAttribute('state', state);
    }

    #render({ items, recommendationId }: List): void {
      const template = this.querySelector('template');
      const cards = items.map((item) => (template ? createTemplateCard(item, template) : createDefaultCard(item)));
      this.#showCards(cards.length ? 'ready' : 'empty', cards);
      // Giving up the reserved space shifts nothing visible if it is below the viewport.
      const hasFallback = this.querySelector(':scope>:not(template)');
      this.toggleAttribute(
        'collapsed',
        !hasFallback && !cards.length && this.getBoundingClientRect().top >= innerHeight,
      );
      if (!recommendationId) return;

      const seen = new Set<Element>();
      const reportImpression = (elements: Element[]): void => {
        const unreported = elements.filter((element) => !seen.has(element));
        for (const element of unreported) seen.add(element);
        const ids = unreported.flatMap((element) => items[cards.indexOf(element as HTMLElement)]?.id ?? []);
        if (unreported.length) trackImpression(recommendationId, ids);
      };
      // An empty list has an impression too, or its variant of an experiment would appear to have fewer users.
      this.#stopObserving = observeVisibility(cards.length ? cards : [this], reportImpression);
      for (const [index, card] of cards.entries()) {
        card.onclick = card.onauxclick = ({ button, target }): void => {
          if (button > 1 || !(target as Element).closest('a,button')) return;
          reportImpression([card]);
          track({ type: 'view', item: items[index].id, recommendationId });
          flushEvents();
        };
      }
    }
  }

  customElements.define(TAG_NAME, ListElement);
}

/** Loads every list on the page again. */
export function refreshLists(): void {
  for (const element of document.querySelectorAll<HTMLElement & { refresh?(): void }>(TAG_NAME)) element.refresh?.();
}
