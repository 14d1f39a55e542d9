import { InputError, quote } from '../../domain/errors.ts';

/** No guard pattern matches a leading `"`, so this prefix never results from guarding a cell with `'` alone. */
const ENCODED_PREFIX = `'"`;

/** The inverse of the guard that `toCsv` applies. */
export function unguard(cell: string): string {
  if (!cell.startsWith(ENCODED_PREFIX)) return cell[0] === "'" ? cell.slice(1) : cell;
  try {
    return JSON.parse(cell.slice(1));
  } catch {
    throw new InputError(`the cell ${quote(cell)} starts with ${ENCODED_PREFIX} but is not a complete JSON string`);
  }
}
