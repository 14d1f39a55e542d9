import { extractEmailAddress, hashEmail } from '../../domain/email.ts';
import { InputError, quote } from '../../domain/errors.ts';
import { toId } from '../../domain/ids.ts';
import { EXACT_DIGITS, isMissing, NULL_MARKERS, trimCell } from '../cells.ts';
import type { Table } from '../mapping/table.ts';
import { listSampleValues } from '../mapping/table-columns.ts';
import type { ReadPass } from '../read-pass.ts';
import type { Row } from '../rows.ts';
import { unguard } from './unguard.ts';

const SPREADSHEET_ERROR = /^#(REF!|VALUE!|NAME\?|DIV\/0!|NUM!|NULL!|ERROR!|#+)$/;
const SCIENTIFIC = /^(-?\d)(?:[.,](\d+))?E\+(\d\d)$/i;
const WITH_POINT_ZERO = /^-?\d+[.,]0{1,2}$/;
const WITH_THOUSANDS = /^-?[1-9]\d{0,2}([,.'’\u00a0\u202f]\d{3})+$/;

const ROUNDED_MESSAGE = 'was rounded by a spreadsheet, and its digits are lost: export the column as text';

/** How to get the digits back, if every id in the sample is a whole number that was formatted as an amount. */
function detectNumberFormat(table: Table, column: number): { format: RegExp; extra: RegExp } | undefined {
  if (table.format === 'json') return undefined;
  const ids = listSampleValues(table, column);
  if (ids.length > 0 && ids.every((id) => WITH_POINT_ZERO.test(id)))
    return { format: WITH_POINT_ZERO, extra: /[.,]0+$/ };
  const isGrouped = (id: string): boolean =>
    WITH_THOUSANDS.test(id) && !((table.delimiter ?? ',') === ',' && id.includes('.'));
  if (!ids.some(isGrouped) || !ids.every((id) => isGrouped(id) || /^\d{1,5}$/.test(id))) return undefined;
  return { format: WITH_THOUSANDS, extra: /[^\d-]/g };
}

/** How the ids of a column are interpreted. */
export interface IdRole {
  /** A row can do without it. */
  optional?: boolean;
  /** It names a person, so an e-mail address is hashed. */
  person?: boolean;
}

/** Reads ids, undoing what spreadsheets do to them and rejecting what cannot be undone. */
export class IdColumn {
  private readonly column: number;
  private readonly exact: boolean;
  private readonly field: string;
  private readonly pass: ReadPass;
  private readonly isPadded: boolean;
  /** Spreadsheets keep 15 significant digits of a numeric cell. */
  private readonly maxExactNumber: number;
  private readonly isEscaped: boolean;
  private readonly optional: boolean;
  private readonly person: boolean;
  private readonly numbers: ReturnType<typeof detectNumberFormat>;
  private lastAddress = '';
  private lastHash = '';

  constructor(table: Table, field: string, pass: ReadPass, role: IdRole = {}) {
    this.column = table.columns[field] ?? -1;
    this.exact = table.options.exactIds ?? false;
    this.isPadded = table.format !== 'json';
    this.maxExactNumber = table.format === 'xlsx' ? 10 ** EXACT_DIGITS : Number.POSITIVE_INFINITY;
    this.field = field;
    this.pass = pass;
    this.isEscaped = table.preset?.escapesIds ?? false;
    this.optional = role.optional ?? false;
    this.person = role.person ?? false;
    this.numbers = this.column < 0 ? undefined : detectNumberFormat(table, this.column);
  }

  /** Undefined for a blank. A value that is neither text nor a number is returned for `toId` to reject. */
  read(row: Row): string | undefined {
    if (this.column < 0) return undefined;
    const cell = row[this.column];
    if (typeof cell !== 'string') {
      if (typeof cell !== 'number') return (cell ?? undefined) as string | undefined;
      return Math.abs(cell) >= this.maxExactNumber
        ? this.reject(String(cell), ROUNDED_MESSAGE)
        : toId(cell, this.field);
    }
    if (this.exact) return (this.isPadded ? cell.replace(/\r$/, '') : cell) || undefined;
    const id = this.isPadded ? trimCell(cell) : cell;
    if (id === '') return undefined;
    if (this.isEscaped && id[0] === "'") return unguard(id);
    const address = this.person && id.includes('@') && extractEmailAddress(id);
    if (address) return this.hash(address);
    if (id.length <= 9 && !this.isDigitBounded(id) && this.isMissingMarker(id)) return undefined;
    if (id.length > 4 && id.charCodeAt(id.length - 3) === 43 && SCIENTIFIC.test(id)) return this.expandScientific(id);
    return this.numbers?.format.test(id) ? this.noteReformatted(id.replace(this.numbers.extra, '')) : id;
  }

  /** No missing-value marker starts or ends with a digit, and most ids do. */
  private isDigitBounded(id: string): boolean {
    const last = id.charCodeAt(id.length - 1);
    const first = id.charCodeAt(0);
    return (last >= 48 && last <= 57) || (first >= 48 && first <= 57);
  }

  private isMissingMarker(id: string): boolean {
    if (id[0] === '#' && SPREADSHEET_ERROR.test(id)) this.reject(id, 'is a spreadsheet error: correct the cell');
    return this.optional ? isMissing(id) : NULL_MARKERS.has(id);
  }

  /** `5.01E+02` still has all the digits of 501, but `8.12013E+18` has lost most of its own. */
  private expandScientific(id: string): string {
    const [, first, decimals = '', exponent] = SCIENTIFIC.exec(id) ?? [];
    const digits = first + decimals.slice(0, Number(exponent));
    const isWhole = decimals.length >= Number(exponent) && /^0*$/.test(decimals.slice(Number(exponent)));
    if (!isWhole || digits.length > EXACT_DIGITS) {
      this.reject(id, ROUNDED_MESSAGE);
    }
    return this.noteReformatted(digits);
  }

  private noteReformatted(digits: string): string {
    this.pass.note(`whose ${this.field} is formatted as an amount, read as its digits (--exact-ids keeps it)`);
    return digits;
  }

  private hash(address: string): string {
    if (address !== this.lastAddress) [this.lastAddress, this.lastHash] = [address, hashEmail(address)];
    this.pass.note(`whose ${this.field} is an e-mail address, replaced by its hash (hashEmail in the library)`);
    return this.lastHash;
  }

  private reject(id: string, reason: string): never {
    throw new InputError(`${this.field} ${quote(id)} ${reason}`, this.field);
  }
}
