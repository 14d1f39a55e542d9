import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { FileKind } from '../../../shared/io/index.ts';
import { KIND_LABELS } from './draft.ts';

const HINTS: Record<FileKind, string> = {
  events: 'Orders, ratings, clicks, or an export',
  items: 'Products, with titles and categories',
  connections: 'Who follows whom',
};

export function DropZone({ kind, onFiles }: { kind: FileKind; onFiles(files: File[]): void }): JSX.Element {
  const [isDragOver, setDragOver] = useState(false);
  const handleDragEvent = (event: DragEvent): void => {
    event.preventDefault();
    setDragOver(event.type === 'dragover');
    if (event.type === 'drop') onFiles([...(event.dataTransfer?.files ?? [])]);
  };
  return (
    <label
      class={isDragOver ? 'drop-zone drag-over' : 'drop-zone'}
      onDragOver={handleDragEvent}
      onDragLeave={handleDragEvent}
      onDrop={handleDragEvent}
    >
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <path d="M12 15V4m-4 4 4-4 4 4M5 14v5h14v-5" />
      </svg>
      <strong>{KIND_LABELS[kind]}</strong>
      <span class="hint">{HINTS[kind]}</span>
      <input
        class="visually-hidden"
        type="file"
        multiple
        onChange={({ currentTarget }) => {
          onFiles([...(currentTarget.files ?? [])]);
          // Otherwise selecting the same file again would dispatch no change event.
          currentTarget.value = '';
        }}
      />
    </label>
  );
}
