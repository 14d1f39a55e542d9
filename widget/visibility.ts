const MIN_VISIBLE_RATIO = 0.5;
/** An element counts once it is visible at two consecutive checks. */
const CHECK_INTERVAL_MS = 400;

function isRendered(element: Element): boolean {
  return !document.hidden && element.checkVisibility?.({ opacityProperty: true, visibilityProperty: true }) !== false;
}

/**
 * Calls `onVisible` with those of `elements` that have stayed at least half in the viewport, in a foreground tab,
 * neither hidden nor transparent. Each element is reported once. Returns a function that stops observing.
 */
export function observeVisibility(elements: Element[], onVisible: (visible: Element[]) => void): () => void {
  /** The intersecting elements, and whether each was rendered at the previous check. */
  const candidates = new Map<Element, boolean>();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target, intersectionRatio } of entries) {
        if (intersectionRatio >= MIN_VISIBLE_RATIO) candidates.set(target, false);
        else candidates.delete(target);
      }
      if (!timer) checkCandidates();
    },
    { threshold: MIN_VISIBLE_RATIO },
  );
  function checkCandidates(): void {
    const visible: Element[] = [];
    for (const [element, wasRendered] of candidates) {
      candidates.set(element, isRendered(element));
      if (!wasRendered || !candidates.get(element)) continue;
      visible.push(element);
      candidates.delete(element);
      observer.unobserve(element);
    }
    timer = candidates.size ? setTimeout(checkCandidates, CHECK_INTERVAL_MS) : undefined;
    if (visible.length) onVisible(visible);
  }
  for (const element of elements) observer.observe(element);
  return () => {
    observer.disconnect();
    clearTimeout(timer);
  };
}
