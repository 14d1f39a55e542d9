import { InputError, quote } from '../../domain/errors.ts';
import type { Flatten } from '../formats/source.ts';
import type { Remedy } from '../option-error.ts';
import { type DateOrder, type OptionNames, parsePairs, toFlag } from '../options.ts';

/** One platform's export. Its names apply to the columns of a table and to the keys of a flattened JSON record alike. */
export interface Preset<Field extends string> {
  name: string;
  /** Each pattern matches a column key. */
  signature: RegExp[];
  /** Replaces the schema's names of these fields. */
  names: Partial<Record<Field, string>>;
  /** It writes `'` before an id that a spreadsheet would parse as a number. */
  escapesIds?: boolean;
  /** Applies where no row decides the order. */
  dateOrder?: DateOrder;
}

/** The fields of one kind of file. */
export interface Schema<Field extends string, Platform extends Preset<Field> = Preset<Field>> {
  optionNames: OptionNames;
  /** The column keys (see `toColumnKey`) of each field, space-separated, in order of preference. */
  names: Record<Field, string>;
  /** Other names for fields in the columns option. */
  aliases?: Record<string, Field>;
  /** One field of each group must have a column. */
  required: Field[][];
  /** The columns of a file with no header. */
  positional: Field[];
  /** Fields that skip a column which is blank in every sampled row. */
  avoidBlank?: Field[];
  presets?: Platform[];
  /** Ends the command-line error for missing columns. */
  hint?: string;
  flatten?: Flatten;
}

/** The column index of each mapped field, and the preset that matched. */
export interface Binding<Field extends string, Platform extends Preset<Field> = Preset<Field>> {
  columns: Partial<Record<Field, number>>;
  preset?: Platform;
}

/** A column's name without its letter case, accents, separators, JSON parent or RecBole type suffix. */
export function toColumnKey(name: string): string {
  return name
    .normalize('NFKD')
    .toLowerCase()
    .replace(/^\s*((items|products|ecommerce|properties)\.|g:)|:(token|float)(_seq)?\s*$/g, '')
    .replace(/(?<=\S\s*)#/, 'no')
    .replace(/[^\p{L}\p{N}]/gu, '');
}

/** Maps a schema's fields to columns: first as the columns option says, then by name. */
export class ColumnMapper<Field extends string, Platform extends Preset<Field> = Preset<Field>> {
  readonly schema: Schema<Field, Platform>;
  /** From `header=yes` or `header=no`. */
  readonly hasHeader?: boolean;
  private readonly pairs: [string, string][];
  private readonly given = new Map<Field, string>();
  private readonly fields: Field[];
  private readonly knownKeys: Set<string>;

  constructor(schema: Schema<Field, Platform>, option: string | undefined) {
    const flag = toFlag(schema.optionNames.columns);
    const aliases = new Map(Object.entries(schema.aliases ?? {}));
    this.schema = schema;
    this.fields = Object.keys(schema.names) as Field[];
    this.knownKeys = new Set(this.fields.flatMap((field) => schema.names[field].split(' ').filter(Boolean)));
    this.pairs = parsePairs(option, flag);
    for (const [name, column] of this.pairs) {
      const field = aliases.get(name) ?? this.fields.find((known) => known === name);
      if (field) this.given.set(field, column);
      else if (name === 'header' && /^(yes|no)$/.test(column)) this.hasHeader = column === 'yes';
      else
        throw new InputError(`${flag} has no field ${quote(name)}: use ${this.fields.join(', ')}, or header=yes or no`);
    }
  }

  /** Whether the option maps or unmaps the field. */
  isGiven(field: Field): boolean {
    return this.given.has(field);
  }

  /** The columns that the option gives for required fields. */
  listRequiredColumns(): string[] {
    return this.schema.required.flat().flatMap((field) => this.given.get(field) || []);
  }

  hasKnownName(cells: string[]): boolean {
    return cells.some((cell) => this.knownKeys.has(toColumnKey(cell)));
  }

  bind(header: string[], isBlank = (_column: number) => false): Binding<Field, Platform> {
    const { names, presets, avoidBlank } = this.schema;
    const keys = header.map(toColumnKey);
    const preset = presets?.find(({ signature }) =>
      signature.every((pattern) => keys.some((key) => pattern.test(key))),
    );
    const columns: Binding<Field>['columns'] = {};
    for (const [field, name] of this.given) {
      const named = header.includes(name) ? header.indexOf(name) : keys.indexOf(toColumnKey(name) || name);
      const column = /^\d+$/.test(name) ? Number(name) - 1 : named;
      if (name !== '' && column >= 0 && column < header.length) columns[field] = column;
    }
    for (const field of this.fields) {
      // A column that the option gives gets no fallback, whose ids could be of another kind.
      if (this.given.has(field) || this.given.has(field.replace(/Fallback$/, '') as Field)) continue;
      const taken = Object.values(columns);
      const candidates = (preset?.names[field] ?? names[field])
        .split(' ')
        .map((name) => keys.findIndex((key, column) => key === name && key !== '' && !taken.includes(column)))
        .filter((column) => column >= 0);
      // With a fallback, a blank cell is expected, and the column may fill in later rows.
      const avoidsBlank = avoidBlank?.includes(field) && !preset?.names[`${field}Fallback` as Field];
      const column = (avoidsBlank ? candidates.find((candidate) => !isBlank(candidate)) : undefined) ?? candidates[0];
      if (column !== undefined) columns[field] = column;
    }
    return { columns, preset };
  }

  /** Stands in for the header of a file that has none. */
  listPositionalNames(width: number): string[] {
    const names = this.listRequiredColumns().length > 0 ? [] : this.schema.positional;
    return Array.from({ length: width }, (_, column) => names[column] ?? '');
  }

  /** Describes a column that the binding lacks; undefined if it is complete. */
  describeMissing({ columns }: Binding<Field>): string | undefined {
    const absent = [...this.given].find(([field, name]) => name !== '' && columns[field] === undefined);
    if (absent) return `no column ${quote(absent[1])}`;
    const group = this.schema.required.find((fields) => fields.every((field) => columns[field] === undefined));
    return group && `no column for the ${group[0]}`;
  }

  /** A field that was mapped by a name which two columns share. */
  findAmbiguousField(header: string[], { columns }: Binding<Field>): Field | undefined {
    return this.fields.find((field) => {
      const name = header[columns[field] ?? -1];
      return (
        name !== undefined &&
        !/^\d+$/.test(this.given.get(field) ?? '') &&
        header.indexOf(name) !== header.lastIndexOf(name)
      );
    });
  }

  /** A remedy that adds `changes` to the pairs already given. The columns NAME and NUMBER are placeholders. */
  suggest(purpose: string, changes: Record<string, string>): Remedy {
    const pairs = new Map([...this.pairs, ...Object.entries(changes)]);
    const value = Array.from(pairs, ([field, column]) => `${field}=${column}`).join(',');
    const isTemplate = Object.values(changes).some((column) => column === 'NAME' || column === 'NUMBER');
    return { option: this.schema.optionNames.columns, value, purpose, ...(isTemplate && { isTemplate }) };
  }
}
