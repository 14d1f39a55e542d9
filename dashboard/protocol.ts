// The contract between the page and the command that serves it, in addition to the HTTP API.

import type { RouteName } from '../shared/api/route-types.ts';
import type { FileOption, Rejection } from '../shared/io/index.ts';

export const HOST_PATH = '/dashboard/host';
export const IMPORTS_PATH = '/dashboard/imports';

export interface Host {
  /** Set if the data includes the synthetic demo shop. */
  demo?: { storefrontPath: string };
  /** Set by `alsoliked dashboard`, with `region` if requests are signed. Only the local stack accepts imports. */
  remote?: { name: string; url: string; region?: string };
}

/** The allowlist of the signing proxy. None of these routes records or erases an event. */
export const DASHBOARD_ROUTES = [
  'status',
  'rebuild',
  'rollback',
  'recommendations',
  'similarItems',
  'similarUsers',
  'boughtTogether',
  'popular',
  'trending',
  'getItems',
  'putItems',
  'getUser',
  'getPlacements',
  'putPlacements',
  'deletePlacements',
  'adoptVariant',
  'previewList',
  'placementReport',
  'experimentReport',
  'export',
  'openapi',
] as const satisfies RouteName[];

export const FILE_KINDS = ['events', 'items', 'connections'] as const;
export type FileOptions = Partial<Record<FileOption, string | boolean>>;

/** The record counts that the page shows. All but `cancellations` are those of an `ImportReport`. */
export interface RecordCounts {
  stored: number;
  repeated: number;
  skipped: number;
  leftOut: number;
  items: number;
  connections: number;
  merges: number;
  erasures: number;
  /** Cancelled orders or order lines in the file. */
  cancellations: number;
}

/** The result of reading a whole file without storing it. */
export interface DryRun {
  notices: string[];
  rejection?: Rejection;
  counts?: RecordCounts;
  /** The first records, as they would be stored. */
  records?: object[];
}

export interface ImportJob {
  id: string;
  fileName: string;
  state: 'queued' | 'checking' | 'storing' | 'stored' | 'failed' | 'interrupted' | 'undoing' | 'undone';
  /** Epoch milliseconds of the job's first write. Absent if it wrote nothing. */
  firstWriteAt?: number;
  /** Epoch milliseconds at which the import, or its undo, ended. */
  finishedAt?: number;
  progress?: { done: number; total: number };
  counts?: RecordCounts;
  error?: string;
  canUndo?: boolean;
}

export function isJobActive({ state }: ImportJob): boolean {
  return state === 'queued' || state === 'checking' || state === 'storing' || state === 'undoing';
}

export function countRecords({ stored, items, connections, merges, erasures, cancellations }: RecordCounts): number {
  return stored + items + connections + merges + erasures + cancellations;
}
