import { useLayoutEffect } from 'preact/hooks';

const USER_INPUT_EVENTS = ['wheel', 'touchstart', 'pointerdown', 'keydown'];
const offsetByEntryId = new Map<string, number>();
history.scrollRestoration = 'manual';

/**
 * Scrolls a new history entry to the top, and a revisited one to its saved offset. Content loads asynchronously, so
 * the offset is applied on each resize until the next user input.
 */
export function useScrollRestoration(entryId: string): void {
  useLayoutEffect(() => {
    const savedOffset = offsetByEntryId.get(entryId) ?? 0;
    const controller = new AbortController();
    const options = { signal: controller.signal, capture: true, passive: true };
    const observer = new ResizeObserver(() => scrollTo(0, savedOffset));
    scrollTo(0, savedOffset);
    if (savedOffset > 0) observer.observe(document.body);
    for (const type of USER_INPUT_EVENTS) addEventListener(type, () => observer.disconnect(), options);
    const saveOffset = (): void => {
      if (history.state === entryId) offsetByEntryId.set(entryId, scrollY);
    };
    // A click can navigate before the pending scroll event is dispatched.
    for (const type of ['scroll', 'click']) addEventListener(type, saveOffset, options);
    return () => {
      observer.disconnect();
      controller.abort();
    };
  }, [entryId]);
}
