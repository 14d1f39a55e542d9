import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { ENDPOINTS } from '../../shared/api/endpoints.generated.ts';
import { DAY_MS, LIMITS } from '../../shared/domain/limits.ts';
import { settingsSchema } from '../../shared/domain/settings.ts';
import { runCommand, temporaryDirectory, writeTemporaryFile } from '../support/command.ts';
import { startDev } from '../support/dev.ts';

// Each page's examples run in order against a local stack of its own: the demo shop, unless the page starts one.
// A command with a placeholder in capitals, such as FILE, or for a deployed stack, is not run.

const PAGES = ['README.md', ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []))];
const DOCUMENTED_URL = 'http://127.0.0.1:4280';
const SERVICE_COMMANDS = ['import', 'export', 'batch', 'rebuild', 'status', 'report', 'rollback', 'erase'];
const PLACEHOLDER = /--stack|\b(FILE|NAME|URL|DIR|TRAIN|TEST|DATA|LISTS)\b/;

const readPage = (page) => readFileSync(page, 'utf8');
const runNode = (...args) => promisify(execFile)(process.execPath, args, { cwd: temporaryDirectory });

mkdirSync(join(temporaryDirectory, 'node_modules'));
symlinkSync(resolve('examples'), join(temporaryDirectory, 'examples'), 'junction');
symlinkSync(resolve(), join(temporaryDirectory, 'node_modules/alsoliked'), 'junction');
for (const name of ['aws-cdk-lib', 'constructs', '@types']) {
  symlinkSync(resolve('node_modules', name), join(temporaryDirectory, 'node_modules', name), 'junction');
}

function findCodeBlocks(page, languages) {
  const blocks = [...readPage(page).matchAll(/^ *```(\w+)\n(.*?)^ *```/gms)];
  return blocks.filter(([, language]) => languages.includes(language)).map(([, , text]) => text);
}

function findCommands(page) {
  const shown = findCodeBlocks(page, ['sh', 'console']).flatMap((text) =>
    text.startsWith('$ ') ? text.split(/^\$ /m) : text.replaceAll('\\\n', '').split('\n'),
  );
  return shown
    .map((text) => text.replaceAll('\\\n', '').trim().replace(/^npx /, '').split('\n'))
    .filter(([line]) => /^(alsoliked|curl) /.test(line) && !PLACEHOLDER.test(line))
    .map(([line, ...output]) => ({
      line,
      words: [...line.replace(/ +# .*/, '').matchAll(/'([^']*)'|\S+/g)].map(([word, quoted]) => quoted ?? word),
      output: output.join('\n'),
    }));
}

const parseRoundedJson = (json) =>
  JSON.parse(json, (_, value) => (typeof value === 'number' ? +value.toFixed(3) : value));

async function runCurl(words, url) {
  const option = (flag) => (words.includes(flag) ? words[words.indexOf(flag) + 1] : undefined);
  const target = words.find((word) => word.startsWith(DOCUMENTED_URL)).replace(DOCUMENTED_URL, url);
  return fetch(target, { method: option('-X') ?? (option('-d') ? 'POST' : 'GET'), body: option('-d') });
}

describe.each(PAGES)('%s', (page) => {
  const commands = findCommands(page);
  const program = findCodeBlocks(page, ['js', 'ts']).join('\n');

  test.runIf(commands.length > 0 || program)('its examples work', async ({ onTestFinished }) => {
    let stack: Awaited<ReturnType<typeof startDev>> | undefined;
    onTestFinished(() => stack?.stop());
    const getStackUrl = async (...args) => {
      stack ??= await startDev(...args);
      return stack.url;
    };
    for (const { line, words, output } of commands) {
      const [tool, command, ...args] = words;
      if (tool === 'curl') {
        const response = await runCurl(words, await getStackUrl());
        if (output) expect(parseRoundedJson(await response.text()), line).toEqual(parseRoundedJson(output));
        else expect(response.ok, line).toBe(true);
      } else if (command === 'dev') await getStackUrl(...args);
      else {
        const { code, stdout, stderr } = await runCommand(
          command,
          ...args,
          ...(SERVICE_COMMANDS.includes(command) ? ['--url', await getStackUrl()] : []),
        );
        expect(code, `${line}\n${stderr}`).toBe(0);
        if (output) expect(stdout.trim(), line).toBe(output.trim());
      }
    }
    if (!program) return;
    const source = program.includes(DOCUMENTED_URL) ? program.replaceAll(DOCUMENTED_URL, await getStackUrl()) : program;
    const file = writeTemporaryFile(`${page.replace(/\W/g, '-')}.mts`, source);
    const tsc = resolve('node_modules/typescript/bin/tsc');
    await runNode(tsc, file, '--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--types', 'node').catch(
      ({ stdout }) => expect.fail(stdout),
    );
    const { stdout } = await runNode(file);
    for (const [, printed] of program.matchAll(/\/\/ → (.*)/g)) expect(stdout).toContain(printed);
  });

  test('its links resolve', () => {
    const findAnchors = (path) =>
      [...readPage(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
    const broken = [...readPage(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(([, file, anchor]) => {
      const path = file ? join(dirname(page), file) : page;
      return !existsSync(path) || (anchor && !findAnchors(path).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});

test('the docs name every route and setting', () => {
  const findMissing = (page, names) => names.filter((name) => !readPage(`docs/${page}.md`).includes(name));
  const paths = Object.values(ENDPOINTS).flatMap(({ grant, path }) => (grant === 'me' ? [] : path));
  expect(findMissing('api', paths)).toEqual([]);
  expect(findMissing('settings', Object.keys(settingsSchema.shape))).toEqual([]);
});

/** The start of each limit's row in docs/limits.md, and the text that the row must have, with # for the value. */
const LIMIT_ROWS = {
  idBytes: ['An id,', '# bytes'],
  viaBytes: ['A `via` label', '# bytes'],
  batch: ['Events, items or connections in a request', '#'],
  bodyBytes: ["A request's body", '# bytes'],
  listLength: ['Results in a page', '#'],
  pagingDepth: ['Results through one chain', '#'],
  repeatedParameter: ['Values of a repeated parameter', '#;'],
  futureMs: ["An event's time", 'to # ahead'],
  viewInstants: ["A user's views", 'newest #'],
  engagementInstants: ["A user's cart", 'newest #'],
  feedbackInstants: ["A user's purchases", 'newest #'],
  itemFieldBytes: ["An item's `title`", '# bytes'],
  parentDepth: ['Parents of parents', '# deep'],
  boostFactor: ["A boost's factor", 'to #'],
  placements: ['Placements', '#, with'],
  placementCharacters: ['Placements', '# characters'],
  pagePlacements: ['Placements', '# in one'],
  promotions: ["A placement's rules", '# promotions'],
  variants: ["A placement's rules", '# variants'],
  endedRuns: ['Ended experiment runs', '#'],
  recentImpressions: ["A user's impressions", 'newest #'],
  recentImpressionDays: ["A user's impressions", 'last # days'],
  reportedDeletedPlacements: ['Deleted placements', 'The #'],
  itemStatistics: ['Impression and click counts', 'The #'],
  dataDepth: ["An item's `title`", '# deep'],
  socialReads: ['A `social` request', '# histories'],
  publicBatch: ['Events, impressions or context items', '# in a request'],
  publicLists: ["Lists in a page's request", '#.'],
  signatureDays: ['A signed user id', '# days'],
  socialDepth: ['A `social` request', '# steps'],
  exportSegments: ['Segments of an export', '#,'],
};

test.each(Object.entries(LIMITS))('docs/limits.md states %s in its own row', (name, limit) => {
  expect(LIMIT_ROWS).toHaveProperty(name);
  const [label, template] = LIMIT_ROWS[name];
  const rows = readPage('docs/limits.md')
    .split('\n')
    .filter((line) => line.startsWith(`| ${label}`));
  expect(rows).toHaveLength(1);
  const text = template.replace('#', limit === DAY_MS ? 'a day' : limit.toLocaleString('en'));
  // The lookarounds reject a match inside a longer number, such as 200 in 1,200.
  expect(rows[0].split('|')[2]).toMatch(new RegExp(`(?<![\\d,.])${RegExp.escape(text)}(?![,.]?\\d)`));
});
