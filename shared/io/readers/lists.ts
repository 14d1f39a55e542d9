import { isJsonObject } from '../../domain/catalog/item.ts';
import { toId } from '../../domain/ids.ts';
import type { JsonRecord } from '../formats/json.ts';
import { openFile } from '../formats/source.ts';
import { ITEM_ID_NAMES, ITEM_WORDS, USER_NAMES } from '../mapping/column-names.ts';
import type { Schema } from '../mapping/columns.ts';
import { openTable, reportColumns } from '../mapping/table.ts';
import { OPTION_NAMES, type ReadOptions } from '../options.ts';
import { ReadPass } from '../read-pass.ts';
import { IdColumn } from '../values/ids.ts';
import { NumberColumn } from '../values/numbers.ts';

/** A record may hold a whole list: as `items`, or as a batch job of Amazon Personalize writes it. */
function flattenList(record: JsonRecord): JsonRecord[] {
  const { input, output, items, ...rest } = record;
  const [person, list] = isJsonObject(input) && isJsonObject(output) ? [input, output.recommendedItems] : [rest, items];
  if (!Array.isArray(list)) return [record];
  return list.map((entry) => ({ ...person, item: isJsonObject(entry) ? entry.id : entry }));
}

const LIST_SCHEMA: Schema<'user' | 'item' | 'rank' | 'score'> = {
  optionNames: { ...OPTION_NAMES.events, columns: 'againstColumns' },
  names: {
    user: USER_NAMES,
    item: `${ITEM_ID_NAMES} ${ITEM_WORDS}`,
    rank: 'rank position place',
    score: 'score prediction',
  },
  required: [['user'], ['item']],
  positional: ['user', 'item'],
  flatten: flattenList,
};

/** Each user's recommended items, best first: by rank, else by score, else in the order of the file. */
export async function readLists(
  path: string,
  columns: string | undefined,
  options: ReadOptions,
): Promise<Map<string, string[]>> {
  const table = await openTable(
    await openFile(path, { ...options, againstColumns: columns, sheet: undefined }, LIST_SCHEMA.optionNames),
    LIST_SCHEMA,
  );
  reportColumns(table);
  const pass = new ReadPass(table, options);
  const [user, item] = [new IdColumn(table, 'user', pass, { person: true }), new IdColumn(table, 'item', pass)];
  const [rank, score] = [new NumberColumn(table, 'rank'), new NumberColumn(table, 'score')];
  const lists = new Map<string, { id: string; sortKey: number }[]>();
  await pass.runToEnd((row) => {
    const owner = toId(user.read(row) ?? '', 'user');
    const entry = { id: toId(item.read(row) ?? '', 'item'), sortKey: rank.read(row) ?? -(score.read(row) ?? 0) };
    lists.getOrInsert(owner, []).push(entry);
  });
  return new Map(
    Array.from(lists, ([owner, list]) => [owner, list.sort((a, b) => a.sortKey - b.sortKey).map(({ id }) => id)]),
  );
}
