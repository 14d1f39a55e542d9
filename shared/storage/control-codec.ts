import type { ModelMetadata } from '../algorithms/serving-context.ts';
import { createRecordCodec } from '../domain/record-codec.ts';
import type { TrainingSettings } from '../domain/training-settings.ts';
import { SERVING_PARAMETER_FIELDS, TRAINING_SETTING_FIELDS } from '../training/parameter-codecs.ts';
import type { Control, Lease, Progress, PublishedModel, RefreshState, SnapshotManifest } from './control.ts';

// The stored format of the control row. Each string is a stored field name, and must never change.

const METADATA_CODEC = createRecordCodec<ModelMetadata>({
  ...SERVING_PARAMETER_FIELDS,
  hasRatings: 'hasRatings',
  popularPages: 'popularPages',
});

const MODEL_CODEC = createRecordCodec<PublishedModel>({
  version: 'version',
  slot: 'slot',
  startedAt: 'startedAt',
  fingerprint: 'fingerprint',
  codeHash: 'codeHash',
  settings: ['settings', createRecordCodec<TrainingSettings>(TRAINING_SETTING_FIELDS)],
  tunedBy: [
    'tunedBy',
    createRecordCodec<NonNullable<PublishedModel['tunedBy']>>({ version: 'version', startedAt: 'startedAt' }),
  ],
  hasRanker: 'hasRanker',
  metadata: ['facts', METADATA_CODEC],
});

const LEASE_CODEC = createRecordCodec<Lease>({
  version: 'version',
  slot: 'slot',
  requested: 'requested',
  startedAt: 'startedAt',
  holder: 'holder',
  expiresAt: 'expiresAt',
  progress: ['progress', createRecordCodec<Progress>({ step: 'step', done: 'done', total: 'total' })],
  stepError: 'stepError',
});

const MANIFEST_CODEC = createRecordCodec<SnapshotManifest>({
  version: 'version',
  startedAt: 'startedAt',
  fingerprint: 'fingerprint',
  segmentCount: 'segmentCount',
  fullScanAt: 'fullScanAt',
});

const REFRESH_CODEC = createRecordCodec<RefreshState>({
  version: 'version',
  popularityAt: 'popularityAt',
  contentAt: 'contentAt',
  catalogSequence: 'catalogSequence',
});

export const CONTROL_CODEC = createRecordCodec<Control>({
  lastVersion: 'lastVersion',
  live: ['live', MODEL_CODEC],
  previous: ['previous', MODEL_CODEC],
  pinned: 'pinned',
  lease: ['lease', LEASE_CODEC],
  requestedAt: 'requestedAt',
  checkedAt: 'checkedAt',
  lastError: 'lastError',
  snapshot: ['snapshot', MANIFEST_CODEC],
  refresh: ['refresh', REFRESH_CODEC],
});
