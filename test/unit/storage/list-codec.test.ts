import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { IdIndex } from '../../../shared/math/id-index.ts';
import { flattenLists, selectLists } from '../../../shared/storage/flat-lists.ts';
import { decodeLists, encodeLists } from '../../../shared/storage/list-codec.ts';

test('lists survive encoding and caching, whichever of their ids are common', async () => {
  const anyId = fc.oneof(fc.uuid(), fc.string({ unit: 'grapheme', minLength: 1 }));
  const float = fc.float({ noNaN: true });
  const bfloat16 = float.map(
    (value) =>
      new Float32Array(new Uint32Array(Float32Array.of(value).buffer).map((bits) => bits & 0xffff0000).buffer)[0],
  );
  const entries = fc.oneof(
    ...[fc.nat(300), bfloat16, fc.oneof(fc.nat(300), float)].map((score) =>
      fc.array(fc.tuple(fc.nat(), score), { maxLength: 200 }),
    ),
  );
  const cases = [fc.uniqueArray(anyId, { minLength: 1, maxLength: 300, size: 'max' }), fc.nat(), entries, entries];
  const property = fc.property(...cases, (ids, commonCount, ...given) => {
    const common = ids.slice(0, commonCount % (ids.length + 1)).reverse();
    const lists = ['similar', 'rank'].map((name, index) => ({
      name,
      ids,
      list: {
        index: Int32Array.from(given[index], ([index]) => index % ids.length),
        score: Float32Array.from(given[index], ([, score]) => score + 0),
        extra: Float32Array.from(given[1 - index], ([, score]) => score + 0),
      },
    }));
    const table = new IdIndex([...common, ...ids.slice(-2)]);
    const cached = flattenLists(decodeLists(encodeLists(lists, new IdIndex(common)), table, common.length));
    const decoded = selectLists(cached, ['rank', 'similar', 'content']);
    expect(Object.keys(decoded)).toEqual(['similar', 'rank']);
    for (const { name, list } of lists) {
      expect(Array.from(decoded[name].index, (index) => table.ids[index])).toEqual(
        Array.from(list.index, (index) => ids[index]),
      );
      expect(decoded[name].score).toEqual(list.score);
      expect(selectLists(cached, [name])).toEqual({ [name]: decoded[name] });
      expect(decoded[name].extra ?? new Float32Array()).toEqual(list.extra);
    }
  });
  await fc.assert(property, { seed: 1 });
});

test('codes survive encoding', async () => {
  const property = fc.property(fc.uint8Array({ minLength: 1, maxLength: 300 }), (codes) => {
    const list = { index: Int32Array.of(0), score: Float32Array.of(1), codes };
    expect(decodeLists(encodeLists([{ name: 'edges', list, ids: ['A'] }]), new IdIndex())).toEqual({ edges: list });
  });
  await fc.assert(property, { seed: 1 });
});
