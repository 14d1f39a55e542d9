import { LETTERS, writeTemporaryFile } from '../support/command.ts';
import { startDev } from '../support/dev.ts';

/** Starts a small service with model version 1, whose catalog has variants. */
export function startLettersService() {
  const rows = [
    'id,title,parent',
    ...[...'ABCDEZ'].map((id) => `${id},Letter ${id},`),
    'A-1,Small A,A',
    'A-2,Large A,A',
  ];
  return startDev(LETTERS, '--items', writeTemporaryFile('letter-items.csv', rows.join('\n')));
}
