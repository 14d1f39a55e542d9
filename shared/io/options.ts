import { InputError, quote } from '../domain/errors.ts';

/** The order of day, month and year in a date. */
export type DateOrder = 'dmy' | 'mdy' | 'ymd';

/** The options of every reader. Each corresponds to a command-line flag. */
export interface ReadOptions {
  /** Maps fields of an events file to columns, such as `user=a,item=b`. */
  columns?: string;
  itemColumns?: string;
  connectionColumns?: string;
  againstColumns?: string;
  /** A label that TextDecoder accepts. @default 'utf-8' */
  encoding?: string;
  itemEncoding?: string;
  connectionEncoding?: string;
  /** A worksheet's name. @default the first visible one */
  sheet?: string;
  itemSheet?: string;
  connectionSheet?: string;
  /** Maps or ignores event types, such as `page_view=view,*=ignore`. */
  eventTypes?: string;
  dateOrder?: DateOrder;
  decimalMark?: 'point' | 'comma';
  /** Each row of the events file lists the items of one order. */
  baskets?: boolean;
  zeroRating?: 'unrated' | 'dislike';
  /** Accepts an events file in which almost every rating is a dislike. */
  allowNegative?: boolean;
  /** Takes ids exactly as written: no trimming, no hashing of e-mail addresses, no missing-value markers. */
  exactIds?: boolean;
  skipBadRows?: boolean;
  /** Orders a user's events by the `position` column, in a file with no time column. */
  readsPositions?: boolean;
  /** Receives the column mapping, and anything assumed or left out. */
  notice?: (message: string) => void;
  /** Receives the number of rows read so far. */
  progress?: (rowCount: number) => void;
}

/** The name of an option that the user can set. */
export type FileOption = Exclude<keyof ReadOptions, 'notice' | 'progress' | 'readsPositions'>;

/** The options of which each kind of file has its own. */
export interface OptionNames {
  columns: Extract<FileOption, 'columns' | `${string}Columns`>;
  encoding: Extract<FileOption, 'encoding' | `${string}Encoding`>;
  sheet: Extract<FileOption, 'sheet' | `${string}Sheet`>;
}

/** The options for one file: `columns`, `encoding` and `sheet` are its own, given under `optionNames`. */
export interface SingleFileOptions extends ReadOptions {
  optionNames: OptionNames;
}

/** What a file holds. */
export type FileKind = keyof typeof OPTION_NAMES;

/** The names of the per-file options, by kind of file. */
export const OPTION_NAMES = {
  events: { columns: 'columns', encoding: 'encoding', sheet: 'sheet' },
  items: { columns: 'itemColumns', encoding: 'itemEncoding', sheet: 'itemSheet' },
  connections: { columns: 'connectionColumns', encoding: 'connectionEncoding', sheet: 'connectionSheet' },
} as const;

/** The options that the command line and the dashboard pass to the readers. */
export const FILE_OPTIONS: readonly FileOption[] = [
  ...Object.values(OPTION_NAMES).flatMap((names) => Object.values(names)),
  'eventTypes',
  'dateOrder',
  'decimalMark',
  'baskets',
  'zeroRating',
  'allowNegative',
  'exactIds',
  'skipBadRows',
];

/** Converts an option name to its flag: `dateOrder` gives `--date-order`. */
export function toFlag(option: string): string {
  return `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** Splits `a=b,c=d`. A value may contain a comma, as column names do. */
export function parsePairs(text: string | undefined, flag: string): [string, string][] {
  if (!text) return [];
  return text.split(/,(?=[^,=]+=)/).map((pair) => {
    const match = /^([^=]+)=(.*)$/s.exec(pair);
    if (!match) throw new InputError(`${flag} takes name=value pairs between commas, not ${quote(pair)}`);
    return [match[1].trim(), match[2].trim()];
  });
}
