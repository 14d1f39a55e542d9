import { render } from 'preact';
import { App } from './app.tsx';

/** Cancels the second click of a double-click, and key auto-repeat, so that one gesture activates a control once. */
function cancelRepeatedActivation(event: MouseEvent | KeyboardEvent): void {
  const isRepeat = event instanceof KeyboardEvent ? event.repeat && event.key === 'Enter' : event.detail > 1;
  if (!isRepeat || !(event.target as Element).closest('a, button, summary')) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener('click', cancelRepeatedActivation, { capture: true });
addEventListener('keydown', cancelRepeatedActivation, { capture: true });
// By default, a file that is dropped outside a drop zone replaces the page.
for (const type of ['dragover', 'drop']) {
  addEventListener(
    type,
    (event) => (event as DragEvent).dataTransfer?.types.includes('Files') && event.preventDefault(),
  );
}
render(<App />, document.body);
