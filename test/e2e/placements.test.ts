import { join } from 'node:path';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { decodeRecommendationId } from '../../shared/domain/recommendation-id.ts';
import { LETTERS, runCommand, runJson, temporaryDirectory, writeTemporaryFile } from '../support/command.ts';
import { startDev } from '../support/dev.ts';

const EMAIL = {
  id: 'email',
  type: 'recommendations',
  parameters: { n: 2, filter: ['id!=="a,b"'] },
  pins: [{ item: 'Z', position: 1 }],
  experiment: { id: 'email-1', variants: [{ id: 'a' }, { id: 'b', type: 'popular' }] },
};
const [source, target] = await Promise.all([startDev(LETTERS), startDev(LETTERS)]);
// Reverting a change gives a run whose key differs from that of the same design in a new service.
for (const placement of [EMAIL, { ...EMAIL, pins: [] }, EMAIL]) {
  await source.client.putPlacements({ placements: [placement, { id: 'product', type: 'similar-items' }] });
}

test.each(['csv', 'json'])('a %s export carries the placements, and their experiments continue', async (format) => {
  const path = join(temporaryDirectory, `placements.${format}`);
  expect(await runJson('export', '--url', source.url, '--out', path)).toMatchObject({ placements: 2, endedRuns: 2 });
  await target.client.putPlacements({ placements: [{ id: 'product', type: 'popular' }] });
  const { stdout, stderr } = await runCommand('import', path, '--url', target.url);
  expect(stdout).toContain('2 placements');
  expect(stderr).toContain('Replaced placement product, which was {"id":"product","type":"popular"}');
  const readPlacements = async ({ client }) =>
    (await client.getPlacements()).placements.map(({ revision: _, ...placement }) => placement);
  expect(await readPlacements(target)).toEqual(await readPlacements(source));
  const [sourceRuns, targetRuns] = await Promise.all(
    [source, target].map(async ({ client }) => (await client.getPlacements()).experimentRuns),
  );
  expect(targetRuns).toEqual([...sourceRuns.slice(0, 2), { ...sourceRuns[2], startedAt: expect.any(String) }]);
});

test('an invalid placement in a file fails the check before anything is sent', async () => {
  const path = writeTemporaryFile('invalid-placements.json', '{"placements": [{"id": "x", "type": "best"}]}');
  const { code, stderr } = await runCommand('import', path, '--dry-run');
  expect(code).not.toBe(0);
  expect(stderr).toContain('type must be one of');
});

test("batch --placement writes each user's list with its recommendationId and variant", async () => {
  const runBatch = (...args) => runCommand('batch', '--url', source.url, '--placement', ...args);
  const { data: rows } = Papa.parse((await runBatch('email')).stdout.trim(), { header: true });
  expect(rows).toHaveLength(14);
  for (const { rank, item, source: itemSource, recommendationId, variant } of rows) {
    expect(rank === '1').toBe(item === 'Z' && itemSource === 'pinned');
    expect(decodeRecommendationId(recommendationId)).toMatchObject({ placement: 'email', variant });
  }
  for (const [args, message] of [
    [['product'], 'item is required'],
    [['missing'], 'does not exist'],
    [['email', '--boost', '2:id=A'], 'cannot be used with'],
  ]) {
    expect(await runBatch(...args)).toMatchObject({ stdout: '', stderr: expect.stringContaining(message) });
  }
});
