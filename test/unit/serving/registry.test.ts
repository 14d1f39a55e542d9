import { expect, test } from 'vitest';
import { getListTag, LIST_TAGS } from '../../../shared/algorithms/list-tags.ts';
import {
  getAlgorithm,
  getListDefinition,
  LIST_DEFINITIONS,
  selectAlgorithmsToTrain,
} from '../../../shared/algorithms/registry.ts';
import { METHODS } from '../../../shared/domain/settings.ts';

test('list kinds and storage tags are unique', () => {
  const tags = Object.values(LIST_TAGS);
  expect(new Set(tags).size).toBe(tags.length);
  expect(new Set(LIST_DEFINITIONS.map(({ kind }) => kind)).size).toBe(LIST_DEFINITIONS.length);
});

test('the tags of released formats are unchanged', () => {
  const kinds = ['similar', 'rank', 'together', 'content', 'predict', 'slope', 'peers', 'rated', 'ranking'];
  expect(kinds.map(getListTag)).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8]);
});

test.each(METHODS)('the method %s has an algorithm that scores candidates', (method) => {
  expect(getAlgorithm(method).scoreCandidates).toBeTypeOf('function');
});

test('only lists that read parameters require training', () => {
  expect(selectAlgorithmsToTrain(['similar', 'together', 'peers'])).toEqual([]);
  expect(selectAlgorithmsToTrain(['edges', 'content', 'edges'])).toEqual(['itemKnn', 'contentBased']);
});

test('an undeclared list kind is an error', () => {
  expect(() => getListDefinition('unknown')).toThrow('"unknown"');
});
