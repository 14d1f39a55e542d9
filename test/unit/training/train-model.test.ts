import { expect, test } from 'vitest';
import { buildDataset } from '../../../shared/dataset/dataset.ts';
import { toEventLog } from '../../../shared/dataset/event-log.ts';
import { resolveSettings } from '../../../shared/domain/settings.ts';
import { Model } from '../../../shared/library/model.ts';
import { createInMemoryContext } from '../../../shared/training/in-memory-model.ts';
import { TrainingDeadlineError, trainModel } from '../../../shared/training/train-model.ts';
import { generateEvents } from '../../fixtures/synthetic-events.ts';

const events = generateEvents({ users: 30 }).map((event, index) => ({
  ...event,
  type: 'rating',
  rating: 1 + (index % 5),
}));
const dataset = buildDataset(toEventLog(events), resolveSettings({ neighbours: 10 }), 0);

test('returns plain data, and does not train resumed parameters again', () => {
  const model = trainModel(dataset, { algorithms: ['itemKnn'] });
  expect(Object.keys(model.parameters)).toEqual(['itemKnn']);
  expect(structuredClone(model)).toEqual(model);
  const { parameters } = trainModel(dataset, { resumeFrom: model.parameters });
  expect(Object.keys(parameters)).toEqual(['itemKnn', 'matrixFactorization']);
  expect(parameters.itemKnn).toBe(model.parameters.itemKnn);
});

test('throws once the deadline has passed', () => {
  expect(() => trainModel(dataset, { deadline: Date.now() - 1 })).toThrow(TrainingDeadlineError);
});

test('each query trains only the algorithms that it needs, once', () => {
  const trained = [];
  const onProgress = ({ algorithm, fraction }) => fraction === 1 && trained.push(algorithm);
  const model = new Model(createInMemoryContext({ dataset, parameters: {} }, { onProgress }));
  const [{ user, item }] = events;
  expect(model.similarItems(item, { n: 1 })[0].source).toBe('collaborative');
  expect(trained).toEqual(['contentBased']);
  expect(model.recommend(undefined, { item: [item], n: 1, fill: false })[0].source).toBe('collaborative');
  model.rerank(user, [item]);
  expect(trained).toEqual(['contentBased', 'itemKnn']);
  model.predict(user, item);
  expect(trained).toEqual(['contentBased', 'itemKnn', 'matrixFactorization']);
});
