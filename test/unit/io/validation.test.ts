import { describe, expect, test } from 'vitest';
import { resolveSettings } from '../../../shared/domain/settings.ts';
import { previewFile, streamEvents } from '../../../shared/io/index.ts';
import { getFixturePath, parseEvents, parseItems, writeInputFile } from '../../fixtures/files/read.ts';

describe.concurrent('ratings', () => {
  test('that would all be dislikes on the scale of a service are rejected, unless allowed', async () => {
    const read = (options) =>
      Array.fromAsync(streamEvents(getFixturePath('ratings-all-one.csv'), resolveSettings(), options));
    await expect(read({})).rejects.toThrow(/17 of 17 events would be dislikes.*--allow-negative/);
    expect((await read({ allowNegative: true })).flat()).toHaveLength(17);
  });
});

describe('an unmapped column', () => {
  test.each([
    ['user,item,Seen on\nu,A,2024-01-02\n', /"Seen on" may hold the times.*at=Seen on/],
    ['order,item,Stars given\n1,A,2\n', /may hold ratings/],
    ['user,item,what\nu,A,view\nu,B,purchase\n', /may hold event types/],
    ['order,item,Stage\n1,A,cancelled\n2,A,sent\n', /may hold order statuses/],
  ])('of events rejects %j', async (text, message) => {
    await expect(parseEvents(text)).rejects.toThrow(message);
  });

  test.each([
    ['id,Warehouse stock\nA,3\nB,0\n', 'stock=Warehouse stock'],
    ['id,Visible online\nA,1\nB,0\n', 'visible=Visible online'],
  ])('of a catalog rejects %j, and the advice uses it', async (text, itemColumns) => {
    await expect(parseItems(text)).rejects.toThrow(itemColumns);
    expect(await parseItems(text, { itemColumns })).toMatchObject([{ hidden: false }, { hidden: true }]);
  });
});

test('a catalog status of 1 or 0 is used, and another code is rejected', async () => {
  expect(await parseItems('id,status\nA,1\nB,0\n')).toMatchObject([{ hidden: false }, { hidden: true }]);
  await expect(parseItems('id,status\nA,1\nB,2\n')).rejects.toThrow(/line 3.*not "2"/);
});

describe('--skip-bad-rows', () => {
  test('is advised for an isolated row, and neither advised nor effective for a misread column', async () => {
    await expect(parseEvents('user,item\nu,A\nu,\nu,B\n')).rejects.toThrow('--skip-bad-rows');
    const text = `user,item,rating\nu,A,9\n${'u,B,good\n'.repeat(5)}`;
    await expect(parseEvents(text)).rejects.toThrow(/Bad rows: 5 of the 6 read$/);
    await expect(parseEvents(text, { skipBadRows: true })).rejects.toThrow(/Bad rows/);
  });

  test('does not drop an unknown event type', async () => {
    await expect(parseEvents('user,item,type\nu,A,view\nu,A,view\nu,B,paid\n', { skipBadRows: true })).rejects.toThrow(
      '--event-types',
    );
  });
});

test('a preview of a rejected file has its columns, its rows and remedies without flags', async () => {
  const preview = await previewFile(writeInputFile('Shopper,item\nann,A\n'), 'events', {});
  expect(preview).toMatchObject({ columns: ['Shopper', 'item'], rows: [['ann', 'A']], mapping: { item: 1 } });
  expect(preview.rejection.problem).not.toContain('--');
  expect(preview.rejection.remedies[0]).toMatchObject({ option: 'columns', isTemplate: true });
});
