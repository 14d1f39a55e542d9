import * as z from 'zod/mini';
import { getListTag } from '../algorithms/list-tags.ts';
import type { ListKind } from '../algorithms/model-rows.ts';
import { LIST_DEFINITIONS } from '../algorithms/registry.ts';
import type { ServingParameters } from '../algorithms/serving-context.ts';
import { decodeActivityTable, encodeActivityTable } from '../dataset/activity.ts';
import { createDataset } from '../dataset/dataset.ts';
import type { InteractionMatrix, UserSequences } from '../dataset/interactions.ts';
import { Catalog } from '../domain/catalog/catalog.ts';
import type { Entry } from '../domain/catalog/entry.ts';
import type { Connection } from '../domain/connections.ts';
import { createArrayCodec, createRecordCodec } from '../domain/record-codec.ts';
import { resolveSettings, type Settings } from '../domain/settings.ts';
import type { TypedArrayType } from '../math/array-arena.ts';
import { type CsrMatrix, concatenateOffsets, getDegree } from '../math/csr-matrix.ts';
import { createProviderContext, type InMemoryContext } from '../training/in-memory-model.ts';
import { createPrebuiltProvider, type ListTables } from '../training/model-providers.ts';
import type { PackedLists, PackedTables } from '../training/packed-lists.ts';
import { SERVING_PARAMETER_FIELDS, TRAINING_SETTING_FIELDS } from '../training/parameter-codecs.ts';
import { decodeRanker, encodeRanker } from '../training/ranker-codec.ts';
import {
  createCorruptModelError,
  decodeSections,
  encodeSections,
  type Sections,
  viewAsBuffer,
} from './section-file.ts';

// The sections of a saved model. docs/storage.md describes them. Tags and stored field names must never change.

const TAGS = {
  settings: 1,
  parameters: 2,
  userIds: 3,
  itemIds: 4,
  catalog: 5,
  connections: 6,
  trendingIds: 7,
  trendingScores: 8,
  activity: 9,
  historyOffsets: 16,
  historyItems: 17,
  historyFlags: 18,
  historyStrengths: 19,
  historyRatings: 20,
  historyTimes: 21,
  eventOffsets: 24,
  eventItems: 25,
  eventTimes: 26,
  eventStrengths: 27,
  eventFlags: 28,
  basketOffsets: 32,
  basketItems: 33,
  ranker: 40,
};

function getListTags(listKind: ListKind): Record<keyof PackedLists, number> {
  const base = 256 + 8 * getListTag(listKind);
  return {
    offsets: base,
    index: base + 1,
    score: base + 2,
    extraOffsets: base + 3,
    extra: base + 4,
    codeOffsets: base + 5,
    codes: base + 6,
  };
}

const SETTINGS_CODEC = createRecordCodec<Settings>({
  ...TRAINING_SETTING_FIELDS,
  retentionDays: 'retentionDays',
  impressionRetentionDays: 'impressionRetentionDays',
  attributionWindowDays: 'attributionWindowDays',
  catalogOnly: 'catalogOnly',
});

const PARAMETERS_CODEC = createRecordCodec<Omit<ServingParameters, 'ranker'>>(SERVING_PARAMETER_FIELDS);

const CATALOG_CODEC = createArrayCodec(
  createRecordCodec<Entry>({
    id: 'id',
    title: 'title',
    parent: 'parent',
    categories: 'categories',
    attributes: 'attributes',
    data: 'data',
    createdAt: 'createdAt',
    hidden: 'hidden',
    hiddenBy: 'hiddenBy',
    deleted: 'deleted',
    placeholder: 'placeholder',
  }),
);

const CONNECTIONS_CODEC = createArrayCodec(createRecordCodec<Connection>({ user: 'user', friend: 'friend' }));

const ACTIVITY_SCHEMA = z.array(
  z.tuple([z.string(), z.tuple([z.int(), z.array(z.tuple([z.string(), z.array(z.int())]))])]),
);

/** Serializes the data of `context` with its fully trained `parameters` and every row, as consecutive chunks. */
export function encodeModel(
  context: InMemoryContext,
  parameters: ServingParameters,
  tables: PackedTables,
): Uint8Array[] {
  const { settings, interactions, baskets } = context.dataset;
  const trending = context.model.readTrending();
  const sections = new Map<number, Uint8Array[]>();
  const addJson = (tag: number, value: unknown): unknown => sections.set(tag, [Buffer.from(JSON.stringify(value))]);
  const addArray = (tag: number, values?: ArrayBufferView): unknown =>
    values && sections.set(tag, [viewAsBuffer(values)]);
  addJson(TAGS.settings, SETTINGS_CODEC.encode(settings));
  addJson(TAGS.parameters, PARAMETERS_CODEC.encode(parameters));
  addArray(TAGS.ranker, parameters.ranker && encodeRanker(parameters.ranker));
  addJson(TAGS.userIds, interactions.users);
  addJson(TAGS.itemIds, interactions.items);
  addJson(TAGS.catalog, CATALOG_CODEC.encode([...context.catalog.entries()]));
  addJson(TAGS.connections, CONNECTIONS_CODEC.encode([...context.connections]));
  addJson(TAGS.trendingIds, trending.ids);
  addArray(TAGS.trendingScores, trending.score);
  addJson(
    TAGS.activity,
    Array.from(context.model.getActivity(), ([type, table]) => [type, encodeActivityTable(table)]),
  );
  addArray(TAGS.historyOffsets, interactions.rowOffsets);
  addArray(TAGS.historyItems, interactions.itemIndices);
  addArray(TAGS.historyFlags, interactions.flags);
  addArray(TAGS.historyStrengths, interactions.strength);
  addArray(TAGS.historyRatings, interactions.rating);
  addArray(TAGS.historyTimes, interactions.at);
  addArray(TAGS.eventOffsets, interactions.sequences?.userOffsets);
  addArray(TAGS.eventItems, interactions.sequences?.item);
  addArray(TAGS.eventTimes, interactions.sequences?.time);
  addArray(TAGS.eventStrengths, interactions.sequences?.strength);
  addArray(TAGS.eventFlags, interactions.sequences?.flags);
  addArray(TAGS.basketOffsets, baskets.rowOffsets);
  addArray(TAGS.basketItems, baskets.columnIndices);
  for (const [listKind, blocks] of tables) {
    if (blocks.every(({ index, extra }) => index.length === 0 && extra.length === 0)) continue;
    const tags = getListTags(listKind);
    for (const column of ['offsets', 'extraOffsets', 'codeOffsets'] as const)
      addArray(tags[column], concatenateOffsets(blocks.map((block) => block[column])));
    for (const column of ['index', 'score', 'extra', 'codes'] as const)
      sections.set(
        tags[column],
        blocks.map((block) => viewAsBuffer(block[column])),
      );
  }
  return encodeSections(sections);
}

/** Reads validated values. Each allocation is sized by a section's actual bytes, never by a stored count. */
class SectionReader {
  private readonly sections: Sections;

  constructor(sections: Sections) {
    this.sections = sections;
  }

  hasSection(tag: number): boolean {
    return this.sections.has(tag);
  }

  readJson(tag: number): unknown {
    return JSON.parse(viewAsBuffer(this.getPayload(tag)).toString());
  }

  readIds(tag: number): string[] {
    const { data: ids } = z.safeParse(z.array(z.string()), this.readJson(tag));
    if (!ids) throw new Error(`section ${tag} is not an array of ids`);
    return ids;
  }

  /** Copies the payload, which aligns it and makes the model independent of the caller's buffer. */
  readArray<Values>(tag: number, ArrayType: TypedArrayType<Values>, expectedLength?: number): Values {
    const payload = this.getPayload(tag);
    const length = payload.length / ArrayType.BYTES_PER_ELEMENT;
    if (expectedLength !== undefined && length !== expectedLength) {
      throw new Error(`section ${tag} has ${length} values, expected ${expectedLength}`);
    }
    return new ArrayType(new Uint8Array(payload).buffer);
  }

  readIndices(tag: number, idCount: number): Int32Array {
    const indices = this.readArray(tag, Int32Array);
    if (indices.some((index) => index < 0 || index >= idCount)) {
      throw new Error(`section ${tag} has an index outside 0 to ${idCount - 1}`);
    }
    return indices;
  }

  readOffsets(tag: number, entryCount: number, rowCount?: number): Int32Array {
    const offsets = this.readArray(tag, Int32Array, rowCount === undefined ? undefined : rowCount + 1);
    if (offsets[0] !== 0 || offsets.at(-1) !== entryCount || offsets.some((offset, row) => offset > offsets[row + 1])) {
      throw new Error(`the offsets in section ${tag} do not ascend from 0 to ${entryCount}`);
    }
    return offsets;
  }

  private getPayload(tag: number): Uint8Array {
    const payload = this.sections.get(tag);
    if (!payload) throw new Error(`section ${tag} is missing`);
    return payload;
  }
}

function readSequences(reader: SectionReader, rowOffsets: Int32Array): UserSequences {
  const item = reader.readArray(TAGS.eventItems, Int32Array);
  const userOffsets = reader.readOffsets(TAGS.eventOffsets, item.length, rowOffsets.length - 1);
  for (let user = 0; user < rowOffsets.length - 1; user++) {
    const itemCount = getDegree({ rowOffsets }, user);
    if (item.subarray(userOffsets[user], userOffsets[user + 1]).some((index) => index < 0 || index >= itemCount)) {
      throw new Error(`section ${TAGS.eventItems} has an index outside the history of user ${user}`);
    }
  }
  return {
    userOffsets,
    item,
    time: reader.readArray(TAGS.eventTimes, Float64Array, item.length),
    strength: reader.readArray(TAGS.eventStrengths, Float32Array, item.length),
    flags: reader.readArray(TAGS.eventFlags, Uint8Array, item.length),
  };
}

function readInteractions(reader: SectionReader): InteractionMatrix {
  const users = reader.readIds(TAGS.userIds);
  const items = reader.readIds(TAGS.itemIds);
  const itemIndices = reader.readIndices(TAGS.historyItems, items.length);
  const rowOffsets = reader.readOffsets(TAGS.historyOffsets, itemIndices.length, users.length);
  const readOptionalColumn = (tag: number): Float64Array | undefined =>
    reader.hasSection(tag) ? reader.readArray(tag, Float64Array, itemIndices.length) : undefined;
  return {
    users,
    items,
    itemIndices,
    rowOffsets,
    flags: reader.readArray(TAGS.historyFlags, Uint8Array, itemIndices.length),
    strength: reader.readArray(TAGS.historyStrengths, Float32Array, itemIndices.length),
    rating: readOptionalColumn(TAGS.historyRatings),
    at: readOptionalColumn(TAGS.historyTimes),
    sequences: reader.hasSection(TAGS.eventOffsets) ? readSequences(reader, rowOffsets) : undefined,
  };
}

function readBaskets(reader: SectionReader, itemCount: number): CsrMatrix {
  const columnIndices = reader.readIndices(TAGS.basketItems, itemCount);
  const rowOffsets = reader.readOffsets(TAGS.basketOffsets, columnIndices.length);
  return { rowCount: rowOffsets.length - 1, columnCount: itemCount, rowOffsets, columnIndices };
}

function readListTables(reader: SectionReader, interactions: InteractionMatrix): ListTables {
  const tables: ListTables = new Map();
  for (const { kind: listKind, rowType, neighborType } of LIST_DEFINITIONS) {
    const tags = getListTags(listKind);
    if (!reader.hasSection(tags.offsets)) continue;
    const rowCount = interactions[`${rowType}s`].length;
    const index = reader.readIndices(tags.index, interactions[`${neighborType}s`].length);
    const extra = reader.readArray(tags.extra, Float32Array);
    const codes = reader.readArray(tags.codes, Uint8Array);
    tables.set(listKind, {
      offsets: reader.readOffsets(tags.offsets, index.length, rowCount),
      index,
      score: reader.readArray(tags.score, Float32Array, index.length),
      extraOffsets: reader.readOffsets(tags.extraOffsets, extra.length, rowCount),
      extra,
      codeOffsets: reader.readOffsets(tags.codeOffsets, codes.length, rowCount),
      codes,
    });
  }
  return tables;
}

function readContext(reader: SectionReader): InMemoryContext {
  const settings = resolveSettings(SETTINGS_CODEC.decode(reader.readJson(TAGS.settings)));
  const interactions = readInteractions(reader);
  const dataset = createDataset({ interactions, baskets: readBaskets(reader, interactions.items.length) }, settings);
  const ranker = reader.hasSection(TAGS.ranker) ? decodeRanker(reader.readArray(TAGS.ranker, Uint8Array)) : undefined;
  const parameters = { ...PARAMETERS_CODEC.decode(reader.readJson(TAGS.parameters)), ranker };
  const ids = reader.readIds(TAGS.trendingIds);
  const trending = { ids, score: reader.readArray(TAGS.trendingScores, Float32Array, ids.length) };
  const tables = z.parse(ACTIVITY_SCHEMA, reader.readJson(TAGS.activity));
  const activity = new Map(tables.map(([type, table]) => [type, decodeActivityTable(table)]));
  const provider = createPrebuiltProvider(dataset, parameters, readListTables(reader, interactions));
  return createProviderContext(dataset, provider, {
    catalog: new Catalog(CATALOG_CODEC.decode(reader.readJson(TAGS.catalog))),
    connections: CONNECTIONS_CODEC.decode(reader.readJson(TAGS.connections)),
    getTrending: () => trending,
    getActivity: () => activity,
  });
}

/** @throws InputError if `bytes` is not an intact saved model in a supported format version. */
export function decodeModel(bytes: Uint8Array): InMemoryContext {
  const reader = new SectionReader(decodeSections(bytes));
  try {
    return readContext(reader);
  } catch (error) {
    throw createCorruptModelError((error as Error).message);
  }
}
