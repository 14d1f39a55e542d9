/** Markup that `html` has built, and that it therefore does not escape again. */
export interface Markup {
  readonly source: string;
}

type Interpolation = string | number | Markup | Markup[];

function renderValue(value: Interpolation): string {
  if (typeof value === 'object') return [value].flat().reduce((text, { source }) => text + source, '');
  return String(value).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template tag that escapes every interpolated string. */
export function html(strings: TemplateStringsArray, ...values: Interpolation[]): Markup {
  return { source: String.raw({ raw: strings }, ...values.map(renderValue)) };
}
