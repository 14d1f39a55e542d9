import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { getEventAt } from '../../../shared/dataset/event-log.ts';
import { hashEmail, readConnections, readEventLog, readUsers } from '../../../shared/io/index.ts';
import { IdIndex } from '../../../shared/math/id-index.ts';
import { parseEvents, readEventFile, writeInputFile } from '../../fixtures/files/read.ts';
import { temporaryDirectory } from '../../support/command.ts';

const PLAIN = 'user,item,rating\nu1,A,4.5\nu2,B,3\n';
const RATINGS = [
  { user: 'u1', item: 'A', type: 'rating', rating: 4.5 },
  { user: 'u2', item: 'B', type: 'rating', rating: 3 },
];

describe('the same table in another form', () => {
  test.each(
    Object.entries({
      'Windows line ends and a byte-order mark': `\uFEFF${PLAIN.replaceAll('\n', '\r\n')}`,
      'old Mac line ends': PLAIN.replaceAll('\n', '\r'),
      'mixed line ends, and none at the end': 'user,item,rating\r\nu1,A,4.5\nu2,B,"3"',
      tabs: PLAIN.replaceAll(',', '\t'),
      'semicolons and a decimal comma': 'Kunde;Artikel;Bewertung\nu1;A;4,5\nu2;B;3\n',
      'a quoted decimal comma': 'user,item,rating\nu1,A,"4,5"\nu2,B,3\n',
      'lines above the header': `sep=,\nItem report,,\n\nExported,2024,\n${PLAIN}`,
      'blank rows and an empty last column': 'user,item,rating,\n\nu1,A,4.5,\n  \n,,,\nu2,B,3,\n,,,\n',
      'spaces around cells': 'User ID , Item ID, Rating\n u1, "A", 4.5\nu2\u00a0,B ,3\n',
      'other columns in another order': 'note,RATING,movieId,userId\nx,4.5,A,u1\n"a\nb",3,B,u2\n',
      'two files joined': 'user,item,rating\nu1,A,4.5\nuser,item,rating\nu2,B,3\n',
      'no header': 'u1,A,4.5\nu2,B,3\n',
      'no header, with semicolons': 'u1;A;4,5\nu2;B;3\n',
      'no header, with double colons': 'u1::A::4.5\nu2::B::3\n',
      'no header, with spaces': 'u1 A 4.5\nu2 B 3\n',
      'JSON Lines': '{"user":"u1","item":"A","rating":4.5}\n\n{"rating":"3","item":"B","user":"u2"}',
      'a JSON list': JSON.stringify(RATINGS, null, 2),
      'the body of a request': JSON.stringify({ events: RATINGS }),
      gzip: gzipSync(PLAIN),
    }),
  )('%s', async (_, content) => {
    expect(await parseEvents(content)).toEqual(RATINGS);
  });

  test('another encoding is rejected until it is named', async () => {
    const latin = Buffer.from('user,item\nu1,café\n', 'latin1');
    await expect(parseEvents(latin)).rejects.toThrow(/not valid utf-8.*--encoding windows-1252/);
    expect(await parseEvents(latin, { encoding: 'windows-1252' })).toMatchObject([{ item: 'café' }]);
    expect(await parseEvents(Buffer.from(`\uFEFF${PLAIN}`, 'utf16le'), { encoding: 'utf-16' })).toEqual(RATINGS);
  });

  test('a key that first appears late in JSON Lines is read', async () => {
    const read = await parseEvents(`${'{"user":1,"item":7}\n'.repeat(5000)}{"user":2,"item":"7","rating":1}\n`);
    expect(read.at(-1)).toEqual({ user: '2', item: '7', type: 'rating', rating: 1 });
  });

  test('any ids survive quoting, wherever the pieces of the file end', async () => {
    const id = fc.string({ unit: fc.constantFrom(...'a7,;"\n\t é🙂'), minLength: 1, maxLength: 20 });
    const table = fc.array(fc.tuple(id, id), { minLength: 1, maxLength: 1500, size: 'max' });
    const property = fc.asyncProperty(table, fc.constantFrom(',', ';', '\t'), async (pairs, delimiter) => {
      const lines = [['user', 'item'], ...pairs.map(([user, item]) => [`u${user}`, item])];
      const text = lines.map((cells) => cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(delimiter));
      const { log } = await readEventLog(writeInputFile(text.join('\r\n')), {}, { exactIds: true });
      const read = Array.from({ length: log.length }, (_, row) => getEventAt(log, row));
      expect(read.map(({ user, item }) => [user, item])).toEqual(lines.slice(1));
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });
});

describe('columns', () => {
  test('the notice names them, and the rating scale', async () => {
    const notices = [];
    const path = writeInputFile('Customer ID,SKU,Stars,Town\nu1,A,8,Ely\n');
    const { settings, rows } = await readEventLog(path, {}, { notice: (text) => notices.push(text) });
    expect(notices[0]).toContain('user="Customer ID", item="SKU", rating="Stars"; not used: "Town"');
    expect(notices[1]).toContain('0 to 10');
    expect([settings.ratingScale, settings.likeThreshold, rows]).toEqual([[0, 10], 5, 1]);
  });

  test('are chosen by name or number, or turned off', async () => {
    const text = 'Who,"What, exactly",rating\nu1,A,4\n';
    const like = [{ user: 'u1', item: 'A', type: 'like' }];
    expect(await parseEvents(text, { columns: 'user=who,item=What, exactly,rating=' })).toEqual(like);
    expect(await parseEvents('x,A,y,z,u1\n', { columns: 'user=5,item=2' })).toEqual(like);
  });

  test('that are spare, and hold no ratings, do not stop a file of likes', async () => {
    const likes = [{ type: 'like' }, { type: 'like' }];
    expect(await parseEvents(',user,item,channel_id,plays,Note\n0,a,A,1,1,gift\n1,b,A,2,5,\n')).toMatchObject(likes);
    expect(await parseEvents('user,item,Note\na,A,1\nb,A,5\n', { columns: 'rating=' })).toMatchObject(likes);
  });

  test('with no header, a third column of epoch times is the time', async () => {
    expect(await parseEvents('1,2,1700000000\n')).toEqual([{ user: '1', item: '2', type: 'like', at: 1.7e12 }]);
  });

  test.each([
    ['wer,was\n1,2\n3,4\n', {}, /no column for the user.*"wer", "was".*--columns user=NAME,item=NAME/],
    ['user,thing\nann,apple\n', {}, /no column for the item/],
    ['movieId,title\n1,Up\n', {}, /no column for the user.*--items/],
    [PLAIN, { columns: 'user=buyer' }, /no column "buyer"/],
    [PLAIN, { columns: 'shopper=user' }, /no field "shopper"/],
    ['user,item,item\n1,2,3\n', {}, /two columns named "item"/],
    ['Client;Produit;Note\n1;A;1,5\n2;A;5\n', {}, /"Note" may hold ratings.*--columns rating=Note.*--columns rating=$/],
  ])('are never guessed: %j %j', async (text, options, message) => {
    await expect(parseEvents(text, options)).rejects.toThrow(message);
  });
});

describe('bad input', () => {
  test.each([
    ['u3,C\nu4,D,1\n', /line 4: the row has 2 cells where the header has 3/],
    ['u3,C,4,5\n', /line 4: the row has 4 cells.*in quotes/],
    ['u3,"C,4\nu4,D,1\n', /line 4: a quote is not closed/],
    ['u3,"C" x,4\nu4,"D",1\n', /line 4: a quote is not closed/],
    ['"u\n3",C,4\nu4,,1\n', /line 6, column "item": item is missing/],
    ['u3,C,11\n', /line 4, column "rating".*ratingScale/],
    ['u3,C,0x2\n', /must be a number/],
    ['8.12013E+18,C,1\n', /line 4, column "user".*digits are lost/],
    ['1.785E+04,C,1\n', /digits are lost/],
    ['8.120125224640029696e+18,C,1\n', /digits are lost/],
    ['u3,#REF!,1\n', /spreadsheet error/],
    [`${'"u\n3",C,8\n'.repeat(9000)}NULL,C,1\n`, /line 18004, column "user"/],
  ])('a bad row rejects the file, or alone is skipped (%#)', async (rows, message) => {
    await expect(parseEvents(PLAIN + rows)).rejects.toThrow(message);
    const notices = [];
    const read = await parseEvents(`${PLAIN}${rows}last,Z,1\n`, {
      skipBadRows: true,
      notice: (text) => notices.push(text),
    });
    expect(read.at(-1).user).toBe('last');
    expect(notices.at(-1)).toMatch(/: 1 row left out as bad/);
  });

  test.each([
    ['', /is empty/],
    ['PK\x03\x04', /damaged workbook/],
    [gzipSync(PLAIN).subarray(0, 30), /damaged gzip/],
    ['{"user":1,"item":2}\n{"user":1,\n', /line 2: this is not a whole JSON object/],
    ['{"user":1.5,"item":2}\n', /line 1, column "user".*send it as a string/],
    ['{"events":[{"user":1,"item":2},', /truncated/],
    ['{"events":[{"user":1,"item":2,"time":5}]}', /events\[0\]: an event has no field "time"/],
    [`user,item\n${'x'.repeat(4_100_000)}`, /a record over the limit of 4,000,000/],
  ])('a file that cannot be read says why (%#)', async (content, message) => {
    await expect(parseEvents(content)).rejects.toThrow(message);
  });

  test('so do a directory, a missing file, and a file of nothing but bad rows', async () => {
    await expect(readEventFile(temporaryDirectory)).rejects.toThrow(/is a directory/);
    await expect(readEventFile('nowhere.csv')).rejects.toThrow(/does not exist/);
    await expect(parseEvents('user,item,rating\n1,2,x\n', { skipBadRows: true })).rejects.toThrow(
      /Bad rows: 1 of the 1 read/,
    );
  });
});

describe('ids', () => {
  const users = async (cells, options = {}) =>
    (await parseEvents(`user;item\n${cells.map((cell) => `${cell};A\n`).join('')}`, options)).map(({ user }) => user);

  test('are text', async () => {
    const ids = ['007', '7', '-8997174881451465988', '1.0', '1.10', '1E5', '__proto__', 'null', 'NA', 'é🙂', '=1+1'];
    expect(await users(ids)).toEqual(ids);
  });

  test('get their digits back when the whole column was formatted as amounts', async () => {
    expect(await users(['17850.0', '3.0'])).toEqual(['17850', '3']);
    expect(await users(['536.365', '12'])).toEqual(['536365', '12']);
    expect(await users(['5.01E+02', '2E+00', '2.500000000000000000e+01'])).toEqual(['501', '2', '25']);
    expect(await users(['17850.0', ' a@b.co'], { exactIds: true })).toEqual(['17850.0', ' a@b.co']);
  });

  test('that contain an e-mail address are hashed, however it is written', async () => {
    const ada = hashEmail('ada@example.com');
    const two = 'ada@example.com, bob@example.com';
    const written = ['Ada Example <Ada@example.com>', 'mailto:ada@example.com', two, '@ada.example'];
    expect(await users(written)).toEqual([ada, ada, hashEmail(two), '@ada.example']);
  });

  test('are numbered as a Map would number them', async () => {
    const id = fc.oneof(fc.nat(300).map(String), fc.stringMatching(/^[0-9a]{0,15}$/), fc.string({ unit: 'binary' }));
    const property = fc.property(fc.array(id, { size: 'large' }), id, (ids, other) => {
      const table = new IdIndex();
      const distinct = [...new Set(ids)];
      expect(ids.map((one) => table.add(one))).toEqual(ids.map((one) => distinct.indexOf(one)));
      expect([table.ids, table.indexOf(other)]).toEqual([distinct, distinct.indexOf(other)]);
    });
    await fc.assert(property, { seed: 1 });
  });
});

test('connections are read with or without a header, less distrust', async () => {
  const links = [{ user: '2', friend: '966' }];
  expect(await readConnections(writeInputFile('truster,trustee,trust\n2,966,1\n2,5,-1\n'), {})).toEqual(links);
  expect(await readConnections(writeInputFile('2\t966\n'), {})).toEqual(links);
  expect(await readConnections(writeInputFile('b,a\n966,2\n'), { connectionColumns: 'user=a,friend=b' })).toEqual(
    links,
  );
});

describe('a list of users', () => {
  const listed = async (text) => [...(await readUsers(writeInputFile(text), {})).keys()];

  test('may have a title above its header, and a name among ids is no header', async () => {
    expect(await listed('Spring campaign\n\nuser\n17\n18\n')).toEqual(['17', '18']);
    expect(await listed('ann\nclient\nbob\n')).toEqual(['ann', 'client', 'bob']);
  });

  test('finds an address however its accents are encoded', async () => {
    expect(await listed('email\nZoe\u0308@example.com\n')).toEqual([hashEmail('zo\u00eb@example.com')]);
  });

  test("of Shopify's customers goes by address, as their orders do", async () => {
    const text = "Customer ID,Email,Accepts Email Marketing\n'701,ada@example.com,yes\n'702,,no\n";
    expect(await listed(text)).toEqual([hashEmail('ada@example.com')]);
  });
});
