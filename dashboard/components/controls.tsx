import type { JSX } from 'preact';
import type { Method } from '../../shared/domain/settings.ts';
import { METHOD_NAMES } from '../format.ts';

export function SearchBox(props: { label: string; text: string; onInput(text: string): void }): JSX.Element {
  return (
    <input
      class="search"
      type="search"
      aria-label={props.label}
      placeholder={props.label}
      autocomplete="off"
      spellcheck={false}
      value={props.text}
      onInput={(event) => props.onInput(event.currentTarget.value)}
    />
  );
}

interface SelectProps {
  label: string;
  /** Option labels by value. */
  choices: Record<string, string>;
  value: string;
  class?: string;
  onChange(value: string): void;
}

export function Select({ label, choices, value, class: className = 'field', onChange }: SelectProps): JSX.Element {
  // A value that was set elsewhere, such as by a remedy, is shown even if it is not among `choices`.
  const options = Object.entries(Object.hasOwn(choices, value) ? choices : { ...choices, [value]: value });
  return (
    <label class={className}>
      <bdi>{label}</bdi>
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {options.map(([optionValue, text]) => (
          <option key={optionValue} value={optionValue}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

interface MethodSelectProps extends Pick<SelectProps, 'label' | 'onChange'> {
  methods: Method[];
  selected?: Method;
  /** The label of the empty option. Without it, a method is required. */
  emptyLabel?: string;
}

export function MethodSelect({ methods, selected, emptyLabel, ...props }: MethodSelectProps): JSX.Element {
  const choices = Object.fromEntries(methods.map((method) => [method, METHOD_NAMES[method]]));
  return (
    <Select
      {...props}
      class="inline"
      choices={emptyLabel ? { '': emptyLabel, ...choices } : choices}
      value={selected ?? ''}
    />
  );
}

export function LoadMoreButton({ onClick }: { onClick?(): void }): JSX.Element | null {
  if (!onClick) return null;
  return (
    <button type="button" class="load-more" onClick={onClick}>
      Show more
    </button>
  );
}
