import { ApiError } from '../../../shared/client/errors.ts';

const FIELD_PATH = /\bplacements?(?:\[\d+\])?((?:\.\w+|\[\d+\])+)/g;
const SEGMENT_LABELS: Record<string, string> = {
  experiment: 'experiment',
  variants: 'variant',
  pins: 'pin',
  promotions: 'promotion',
  parameters: '',
  n: 'number of products',
  maxPerCategory: 'most per category',
  startsAt: 'first day',
  endsAt: 'last day',
  id: 'name',
  type: 'kind of list',
};

/** Rewrites the field paths in a validation error with the editor's labels: `placement.pins[0].endsAt` becomes "Pin 1, last day". */
export function describeError(error: Error | undefined): Error | undefined {
  if (!(error instanceof ApiError) || error.status !== 400) return error;
  const message = error.message
    .replace(FIELD_PATH, (_, path: string) =>
      Array.from(path.matchAll(/\.(\w+)(?:\[(\d+)\])?/g), ([, name, index]) =>
        [SEGMENT_LABELS[name] ?? name, index && Number(index) + 1].filter(Boolean).join(' '),
      )
        .filter(Boolean)
        .join(', '),
    )
    .replace(/\b(starts|ends)At\b/g, (name) => `the ${SEGMENT_LABELS[name]}`);
  return new Error(message.replace(/^./, (letter) => letter.toUpperCase()));
}
