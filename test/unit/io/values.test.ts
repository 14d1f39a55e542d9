import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { toEvent } from '../../../shared/domain/events/event.ts';
import { resolveSettings } from '../../../shared/domain/settings.ts';
import { parseEvents } from '../../fixtures/files/read.ts';

async function readColumn(name, cells, options = {}) {
  const read = await parseEvents(`user;item;${name}\n${cells.map((cell) => `u;A;${cell}\n`).join('')}`, options);
  return read.map((event) => event[name]);
}

describe('times', () => {
  test.each([
    '2024-01-31T21:05:00Z',
    '2024-01-31 21:05',
    '2024-01-31 23:05:00 +0200',
    '2024-01-31T16:05:00.000-05:00',
    '2024-01-31 21:05:00.000000 UTC',
    '2024/1/31 21:05',
    '31/01/2024 21:05:00',
    '31.01.24, 21:05',
    '31.1.2024 21.05.00',
    '1/31/2024 9:05 PM',
    '1/31/24 9:05:00\u202fp.m.',
    '31 Jan 2024 21:05',
    '31-Jan-24 21:05',
    'January 31, 2024 9:05 pm',
    'Wed, 31 Jan 2024 21:05:00 GMT',
    '31. Januar 2024 21:05',
    'mar. 31 janv. 2024 21:05',
    '2024年1月31日 21:05',
    '20240131210500',
    '45322,8784722222',
    '1706735100',
    '1.706.735.100',
    '1706735100000',
    '1706735100000999',
    '1706735100000000000',
  ])('%s', async (cell) => {
    expect(await readColumn('at', [cell])).toEqual([Date.UTC(2024, 0, 31, 21, 5)]);
  });

  test.each([20261201, '20261201', '20261201T000000Z', 202612010000])(
    '%j is one date in the API and in files',
    async (at) => {
      const expected = Date.UTC(2026, 11, 1);
      expect(toEvent({ user: 'u', item: 'A', at }, resolveSettings(), expected).at).toBe(expected);
      expect(await readColumn('at', [String(at).replace('2026', '2024')])).toEqual([Date.UTC(2024, 11, 1)]);
    },
  );

  test('any instant is read as Date writes it', async () => {
    const instants = await fc.sample(fc.integer({ min: 0, max: 1.7e12 }), { seed: 1, numRuns: 500 });
    const written = instants.map((instant) => new Date(instant).toISOString());
    expect(await readColumn('at', written)).toEqual(instants);
  });

  test('day-first or month-first is settled by the rest of the column, however far down', async () => {
    const unclear = Array(20_000).fill('01/02/2024');
    expect((await readColumn('at', [...unclear, '13/02/2024']))[0]).toBe(Date.UTC(2024, 1, 1));
    expect((await readColumn('at', [...unclear, '02/13/2024']))[0]).toBe(Date.UTC(2024, 0, 2));
  });

  test('or else by a flag, which the error names', async () => {
    await expect(readColumn('at', ['01/02/2024'], { skipBadRows: true })).rejects.toThrow(
      /"01\/02\/2024".*--date-order/,
    );
    await expect(readColumn('at', ['24-01-15'])).rejects.toThrow(/--date-order/);
    expect(await readColumn('at', ['01/02/2024'], { dateOrder: 'mdy' })).toEqual([Date.UTC(2024, 0, 2)]);
    expect(await readColumn('at', ['24-01-15'], { dateOrder: 'ymd' })).toEqual([Date.UTC(2024, 0, 15)]);
  });

  test.each([
    '02/13/2024',
    '2024-02-30',
    '2024-01-31 24:30:00',
    '2024-01-31 10:00 EST',
    '1.70674E+12',
    'soon',
    '2099-01-01',
  ])('%s is rejected, below a day-first date', async (cell) => {
    await expect(readColumn('at', ['13/02/2024', cell])).rejects.toThrow(/line 3, column "at"/);
  });

  test('the day and the time may have a column each, and a blank is undated', async () => {
    const read = await parseEvents('user,item,Date,Time\nu,A,2024-01-31,21:05\nu,B,,\n');
    expect(read.map(({ at }) => at)).toEqual([Date.UTC(2024, 0, 31, 21, 5), undefined]);
  });
});

describe('numbers', () => {
  test.each(['1234.5', '1234,5', '1,234.5', '1.234,5', '1\u00a0234,5', '1’234.50', '1.2345E+03', '１２３４．５'])(
    '%s',
    async (cell) => {
      expect(await readColumn('seconds', [cell])).toEqual([1234.5]);
    },
  );

  test('digits are read as Number reads them', async () => {
    const cells = await fc.sample(fc.stringMatching(/^\d{1,8}(\.\d{1,2})?$/), { seed: 1, numRuns: 2000 });
    expect(await readColumn('seconds', cells)).toEqual(cells.map(Number));
    for (const cell of ['.', '1..2', '1.2.', '1-'])
      await expect(readColumn('seconds', [cell])).rejects.toThrow(/a number/);
  });

  test('NA is a blank only where a type says what the row is', async () => {
    expect(await parseEvents('user,item,type,rating,quantity\nu,A,view,NA,NaN\n')).toEqual([
      { user: 'u', item: 'A', type: 'view' },
    ]);
    await expect(parseEvents('user,item,type,rating\nu,A,rating,NA\n')).rejects.toThrow(/rating is required/);
    await expect(readColumn('rating', ['NA'])).rejects.toThrow(/must be a number/);
  });

  test('1.234 is settled by the rest of its column, or by a flag', async () => {
    expect(await readColumn('seconds', ['1.234', '2,5'])).toEqual([1234, 2.5]);
    expect(await readColumn('seconds', ['1.234', '2.5'])).toEqual([1.234, 2.5]);
    await expect(readColumn('seconds', ['1.234'])).rejects.toThrow(/could be 1.234 or 1234.*--decimal-mark/);
    expect(await readColumn('seconds', ['1.234'], { decimalMark: 'comma' })).toEqual([1234]);
  });
});

describe('event types', () => {
  const text = 'user,item,event,quantity\nu,A,Add To Cart,0\nu,B,share,\nu,C,ping,\n';

  test('an unknown one is rejected, with each remedy', async () => {
    await expect(parseEvents(text)).rejects.toThrow(
      /line 3, column "event".*"share".*eventWeights.*--event-types share=TYPE/,
    );
  });

  test('are mapped or ignored by an option, and only a purchase can be a return', async () => {
    expect(await parseEvents(text, { eventTypes: 'share=like,*=ignore' })).toEqual([
      { user: 'u', item: 'A', type: 'cart' },
      { user: 'u', item: 'B', type: 'like' },
    ]);
    await expect(parseEvents(text, { eventTypes: 'share=love' })).rejects.toThrow(/cannot map to "love"/);
  });
});
