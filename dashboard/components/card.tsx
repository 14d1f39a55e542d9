import type { ComponentChildren, JSX } from 'preact';

interface CardProps {
  title: string;
  hint?: ComponentChildren;
  /** Rendered beside the title. */
  aside?: ComponentChildren;
  class?: string;
  children: ComponentChildren;
}

export function Card({ title, hint, aside, class: className = '', children }: CardProps): JSX.Element {
  return (
    <section class={`card ${className}`} aria-label={title}>
      <header>
        <div>
          <h2>{title}</h2>
          {hint && <p class="hint">{hint}</p>}
        </div>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Heading({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <header class="heading">
      <h1>{title}</h1>
      <p>{children}</p>
    </header>
  );
}
