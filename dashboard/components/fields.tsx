import type { ComponentChildren, JSX } from 'preact';
import { useId, useState } from 'preact/hooks';

interface InputProps {
  label: string;
  value: string;
  type?: 'text' | 'number' | 'date' | 'datetime-local';
  placeholder?: string;
  required?: boolean;
  min?: string | number;
  max?: string | number;
  step?: number | 'any';
  maxLength?: number;
  suggestions?: string[];
  onInput(value: string): void;
  onBlur?(): void;
}

export function InputField({ label, suggestions, onInput, type = 'text', ...attributes }: InputProps): JSX.Element {
  const listId = useId();
  return (
    <label class="field">
      {label}
      <input
        {...attributes}
        type={type as 'text'}
        aria-label={label}
        list={suggestions && listId}
        autocomplete="off"
        onInput={(event) => onInput(event.currentTarget.value)}
      />
      {suggestions && (
        <datalist id={listId}>
          {suggestions.map((suggestion) => (
            <option key={suggestion} value={suggestion} />
          ))}
        </datalist>
      )}
    </label>
  );
}

interface NumberProps extends Pick<InputProps, 'label' | 'placeholder' | 'min' | 'max' | 'step'> {
  value: number | undefined;
  onChange(value: number): void;
  /** Called when the field is emptied. Without it, an empty field reverts to `value` on blur. */
  onClear?(): void;
}

export function NumberField({ value, onChange, onClear, ...props }: NumberProps): JSX.Element {
  // Holds partial input, such as "0." or an empty field, until the blur.
  const [text, setText] = useState<string>();
  const handleInput = (input: string): void => {
    setText(input);
    if (input === '') onClear?.();
    else onChange(Number(input));
  };
  const displayedText = text ?? String(value ?? '');
  return (
    <InputField
      {...props}
      type="number"
      value={displayedText}
      onInput={handleInput}
      onBlur={() => setText(undefined)}
    />
  );
}

/** Edits a ratio from 0 to 1 as a percentage. */
export function PercentField({ value = 0, onChange, ...props }: NumberProps): JSX.Element {
  const percentage = Number((value * 100).toFixed(4));
  return <NumberField {...props} max={100} step="any" value={percentage} onChange={(input) => onChange(input / 100)} />;
}

/** Edits the id of a placement, an experiment or a variant. A character that an id cannot contain becomes a hyphen. */
export function IdField({
  onInput,
  ...props
}: Pick<InputProps, 'label' | 'value' | 'placeholder' | 'onInput'>): JSX.Element {
  return <InputField {...props} required maxLength={48} onInput={(text) => onInput(text.replace(/[^\w-]/g, '-'))} />;
}

interface CheckboxProps {
  label: string;
  checked: boolean;
  onChange(checked: boolean): void;
  children: ComponentChildren;
}

export function Checkbox({ label, checked, onChange, children }: CheckboxProps): JSX.Element {
  return (
    <label class="checkbox">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      <span>
        {label}
        <span class="hint">{children}</span>
      </span>
    </label>
  );
}

interface RowListProps<Row> {
  /** Names each row for assistive technology: "Pin 1", "Remove pin 1". */
  noun: string;
  rows: Row[];
  minRowCount?: number;
  onChange(rows: Row[]): void;
  children(row: Row, update: (row: Row) => void, index: number): ComponentChildren;
}

/** Renders a group of fields and a remove button for each of `rows`. */
export function RowList<Row>({ noun, rows, minRowCount = 0, onChange, children }: RowListProps<Row>): JSX.Element {
  return (
    <>
      {rows.map((row, index) => (
        <fieldset key={index} class="rule" aria-label={`${noun} ${index + 1}`}>
          <div class="fields">{children(row, (updated) => onChange(rows.with(index, updated)), index)}</div>
          {rows.length > minRowCount && (
            <button
              type="button"
              class="remove"
              aria-label={`Remove ${noun.toLowerCase()} ${index + 1}`}
              onClick={() => onChange(rows.toSpliced(index, 1))}
            >
              ×
            </button>
          )}
        </fieldset>
      ))}
    </>
  );
}

export function AddButton({ label, onClick }: { label: string; onClick(): void }): JSX.Element {
  return (
    <button type="button" class="add" onClick={onClick}>
      {label}
    </button>
  );
}
