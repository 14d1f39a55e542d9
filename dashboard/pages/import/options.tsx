import type { JSX } from 'preact';
import type { FileOption, FilePreview, Rejection } from '../../../shared/io/index.ts';
import { Select } from '../../components/controls.tsx';
import type { FileOptions } from '../../protocol.ts';
import { useService } from '../../service.ts';
import { EVENT_TYPE_DESCRIPTIONS } from '../reference/descriptions.ts';
import type { Draft } from './draft.ts';
import { readPairs, updatePairs } from './pairs.ts';

const AUTOMATIC = { '': 'From the file' };
const ENCODINGS = {
  '': 'UTF-8',
  'utf-16': 'UTF-16',
  'utf-16be': 'UTF-16, big-endian',
  'windows-1252': 'Western European (Windows-1252)',
  'windows-1250': 'Central European (Windows-1250)',
  'windows-1251': 'Cyrillic (Windows-1251)',
  'windows-1253': 'Greek (Windows-1253)',
  'windows-1254': 'Turkish (Windows-1254)',
  'windows-1255': 'Hebrew (Windows-1255)',
  'windows-1256': 'Arabic (Windows-1256)',
  'windows-1257': 'Baltic (Windows-1257)',
  macintosh: 'Mac Roman',
  shift_jis: 'Japanese (Shift JIS)',
  gb18030: 'Simplified Chinese (GB 18030)',
  big5: 'Traditional Chinese (Big5)',
  'euc-kr': 'Korean (EUC-KR)',
};
const DATE_ORDERS = { ...AUTOMATIC, dmy: 'Day, month, year', mdy: 'Month, day, year', ymd: 'Year, month, day' };
const DECIMAL_MARKS = { ...AUTOMATIC, point: 'Point (1,234.5)', comma: 'Comma (1.234,5)' };
const ZERO_RATINGS = { ...AUTOMATIC, unrated: 'Not rated', dislike: 'The lowest rating' };
const CHECKBOXES: { option: FileOption; label: string; isEventsOnly?: boolean }[] = [
  { option: 'skipBadRows', label: 'Leave out bad rows' },
  { option: 'exactIds', label: 'Keep ids exactly as written, e-mail addresses too' },
  { option: 'baskets', label: 'Each row lists the items of one order', isEventsOnly: true },
  { option: 'allowNegative', label: 'Accept ratings that are nearly all dislikes', isEventsOnly: true },
];

interface OptionsProps {
  draft: Draft;
  preview: FilePreview;
  onChange(changes: FileOptions): void;
}

export function ReadOptionControls({ draft: { kind, options }, preview, onChange }: OptionsProps): JSX.Element {
  const { optionNames, format, sheets, hasHeader, mapping } = preview;
  const renderSelect = (option: FileOption, label: string, choices: Record<string, string>): JSX.Element => (
    <Select
      label={label}
      choices={choices}
      value={String(options[option] ?? '')}
      onChange={(value) => onChange({ [option]: value })}
    />
  );
  const columnsOption = optionNames.columns;
  return (
    <>
      {sheets.length > 1 && (
        <Select
          label="Sheet"
          choices={{ '': 'The first visible sheet', ...Object.fromEntries(sheets.map((sheet) => [sheet, sheet])) }}
          value={String(options[optionNames.sheet] ?? '')}
          // Column numbers do not carry over to another sheet.
          onChange={(sheet) => onChange({ [optionNames.sheet]: sheet, [columnsOption]: '' })}
        />
      )}
      {format !== 'xlsx' && format !== 'parquet' && renderSelect(optionNames.encoding, 'Encoding', ENCODINGS)}
      {(format === 'delimited' || format === 'xlsx') && (
        <Select
          label="First row"
          choices={{ yes: 'Column names', no: 'Data' }}
          value={hasHeader ? 'yes' : 'no'}
          onChange={(header) => onChange({ [columnsOption]: updatePairs(options[columnsOption], { header }) })}
        />
      )}
      {kind !== 'connections' && renderSelect('dateOrder', 'Date order', DATE_ORDERS)}
      {kind !== 'connections' && renderSelect('decimalMark', 'Decimal mark', DECIMAL_MARKS)}
      {'rating' in mapping && renderSelect('zeroRating', 'A rating of 0 means', ZERO_RATINGS)}
      <div class="checkboxes">
        {CHECKBOXES.filter(({ isEventsOnly }) => kind === 'events' || !isEventsOnly).map(({ option, label }) => (
          <label key={option} class="inline">
            <input
              type="checkbox"
              checked={options[option] === true}
              onChange={({ currentTarget }) => onChange({ [option]: currentTarget.checked })}
            />
            {label}
          </label>
        ))}
      </div>
    </>
  );
}

/** One control for each event type that is in the first rows, is already mapped, or is named by `rejection`. */
export function EventTypeControls(props: OptionsProps & { rejection?: Rejection }): JSX.Element | null {
  const { draft, preview, rejection, onChange } = props;
  const { eventWeights } = useService().status.settings;
  if (!('type' in preview.mapping)) return null;
  const typeByValue = readPairs(draft.options.eventTypes);
  const remedies = rejection?.remedies.filter(({ option }) => option === 'eventTypes') ?? [];
  const values = new Set([
    ...preview.rows.map((row) => row[preview.mapping.type].trim()),
    ...typeByValue.keys(),
    ...remedies.flatMap(({ value }) => [...readPairs(value).keys()]),
  ]);
  const types = Object.keys({ ...eventWeights, ...EVENT_TYPE_DESCRIPTIONS });
  const choices = { '': 'By its name', ...Object.fromEntries(types.map((type) => [type, type])), ignore: 'Leave out' };
  // `name=value` pairs cannot express a name with a comma or an equals sign; `*` covers those.
  const mappableValues = [...values].filter((value) => /^[^,=*]+$/.test(value));
  return (
    <fieldset class="fields">
      <legend>Event types</legend>
      {[...mappableValues, '*'].map((value) => (
        <Select
          key={value}
          label={value === '*' ? 'Any unknown type' : value}
          choices={value === '*' ? { ...choices, '': 'Ask' } : choices}
          value={typeByValue.get(value) ?? ''}
          onChange={(type) =>
            onChange({ eventTypes: updatePairs(draft.options.eventTypes, { [value]: type || undefined }) })
          }
        />
      ))}
    </fieldset>
  );
}
