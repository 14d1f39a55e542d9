import type { Summary } from '../dataset/summary.ts';
import { createArrayCodec, createRecordCodec } from '../domain/record-codec.ts';
import { packJson, unpackJson } from './packing.ts';

// The stored format of the summary row. Each string is a stored field name, and must never change.

const VIA_COUNT_CODEC = createRecordCodec<Summary['via'][number]>({ via: 'via', type: 'type', count: 'count' });

const SUMMARY_CODEC = createRecordCodec<Summary>({
  measure: 'measure',
  events: 'events',
  users: 'users',
  items: 'items',
  baskets: 'baskets',
  leftOut: ['leftOut', createRecordCodec<Summary['leftOut']>({ users: 'users', items: 'items' })],
  uncatalogued: 'uncatalogued',
  via: ['via', createArrayCodec(VIA_COUNT_CODEC)],
});

export function encodeSummary(summary: Summary): Buffer {
  return packJson(SUMMARY_CODEC.encode(summary));
}

export function decodeSummary(bytes: Uint8Array): Summary {
  return SUMMARY_CODEC.decode(unpackJson(bytes));
}
