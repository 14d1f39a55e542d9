import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

/** When `order` changes, translates a list's children from their previous offsets and fades in new children. */
export function useReorderAnimation(order: string[]): RefObject<HTMLOListElement | null> {
  const list = useRef<HTMLOListElement>(null);
  const offsets = useRef<Map<Element, [number, number]>>(undefined);
  useLayoutEffect(() => {
    const previousOffsets = offsets.current;
    const rows = [...(list.current?.children ?? [])] as HTMLElement[];
    offsets.current = new Map(rows.map((row) => [row, [row.offsetLeft, row.offsetTop]]));
    if (!previousOffsets || matchMedia('(prefers-reduced-motion)').matches) return;
    for (const [row, [left, top]] of offsets.current) {
      const previous = previousOffsets.get(row);
      const keyframe = previous
        ? { translate: `${previous[0] - left}px ${previous[1] - top}px` }
        : { opacity: 0, scale: 0.96 };
      row.animate({ ...keyframe, offset: 0 }, { duration: 280, easing: 'ease-out' });
    }
  }, [JSON.stringify(order)]);
  return list;
}
