import type { FileKind } from '../../../shared/io/index.ts';
import { postToHost } from '../../api.ts';
import { formatQuantity } from '../../format.ts';
import { type FileOptions, IMPORTS_PATH, type RecordCounts } from '../../protocol.ts';

/** A selected file that has not been confirmed. It exists only in the page. */
export interface Draft {
  id: string;
  file: File;
  kind: FileKind;
  options: FileOptions;
  /** Whether a dry run with the current `kind` and `options` found records to store. */
  isReady: boolean;
}

export const KIND_LABELS: Record<FileKind, string> = { events: 'Events', items: 'Catalog', connections: 'Connections' };

/** Sends the draft's file and options to `IMPORTS_PATH` + `subpath`. */
export function uploadDraft<Body>(
  subpath: '' | '/preview' | '/dry-run',
  { file, kind, options }: Draft,
  { signal, unpinVersion }: { signal?: AbortSignal; unpinVersion?: number },
): Promise<Body> {
  const parameters = Object.entries({ name: file.name, kind, unpinVersion, ...options });
  const query = Object.fromEntries(parameters.flatMap(([name, value]) => (value ? [[name, String(value)]] : [])));
  return postToHost(IMPORTS_PATH + subpath, query, { file, signal });
}

function listQuantities(quantities: [count: number, noun: string][]): string {
  const phrases = quantities.filter(([count]) => count > 0).map(([count, noun]) => formatQuantity(count, noun));
  return new Intl.ListFormat('en').format(phrases);
}

export function describeIrreversibleRecords(counts: RecordCounts | undefined): string {
  return counts?.merges || counts?.erasures ? ' Merges and erasures of users cannot be undone.' : '';
}

/** Such as "Stored 6 events and 1 item. Left out 1 repeated event." */
export function describeCounts(counts: RecordCounts, verbs: { store: string; omit: string }): string {
  const records = listQuantities([
    [counts.stored, 'event'],
    [counts.items, 'item'],
    [counts.connections, 'connection'],
    [counts.merges, 'user merge'],
    [counts.erasures, 'user erasure'],
    [counts.cancellations, 'order cancellation'],
  ]);
  const omitted = listQuantities([
    [counts.repeated, 'repeated event'],
    [counts.skipped, 'expired or erased event'],
    [counts.leftOut, 'bad, cancelled or ignored row'],
  ]);
  return `${verbs.store} ${records || 'nothing'}.${omitted && ` ${verbs.omit} ${omitted}.`}`;
}
