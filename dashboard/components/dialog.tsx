import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface ConfirmDialogProps {
  title: string;
  /** Handlers by button label. The last is the primary action. */
  actions: Record<string, () => void>;
  onClose(): void;
  children: ComponentChildren;
}

/** A modal dialog that is open while it is mounted. */
export function ConfirmDialog({ title, actions, onClose, children }: ConfirmDialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const buttons = Object.entries<(() => void) | undefined>({ Cancel: undefined, ...actions });
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      <p>{children}</p>
      <div class="actions">
        {buttons.map(([label, action], index) => (
          <button
            key={label}
            type="button"
            class={index === buttons.length - 1 ? 'primary' : undefined}
            onClick={() => {
              dialog.current?.close();
              action?.();
            }}
          >
            {label}
          </button>
        ))}
      </div>
    </dialog>
  );
}
