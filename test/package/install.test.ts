import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { temporaryDirectory } from '../support/command.ts';

const LIBRARY_CALL = `const events = ['u1', 'u2'].flatMap((user) => ['A', 'B'].map((item) => ({ user, item })));
console.log(fit(events).similarItems('A')[0].id);`;
const APP = `import { Recommender } from 'alsoliked/cdk';
import { App, Stack } from 'aws-cdk-lib';
import { User } from 'aws-cdk-lib/aws-iam';

const app = new App({ outdir: 'cdk.out' });
const stack = new Stack(app, 'Shop');
const recommender = new Recommender(stack, 'Recommender', { minSupport: 3 });
recommender.grantRead(new User(stack, 'Storefront'));
app.synth();`;

// npm hands its own settings down to scripts, and an install must not see the checkout's.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_(?!config_registry)/i.test(name)));
const exec = async (cwd, command, ...args) => (await promisify(execFile)(command, args, { cwd, env })).stdout;

async function packTarball() {
  await exec('.', 'npm', 'pack', '--pack-destination', temporaryDirectory);
  return join(temporaryDirectory, `${manifest.name}-${manifest.version}.tgz`);
}

describe.each([
  ['npm pack', packTarball],
  ['a git URL', () => `git+${pathToFileURL(resolve())}`],
])('installed from %s', (name, source) => {
  const directory = join(temporaryDirectory, name.replaceAll(' ', '-'));
  const install = (...packages) => exec(directory, 'npm', 'install', '--no-audit', '--no-fund', ...packages);
  const write = (file, text) => {
    writeFileSync(join(directory, file), text);
    return file;
  };
  const node = (file, text) => exec(directory, process.execPath, write(file, text));

  beforeAll(async () => {
    mkdirSync(directory);
    write('package.json', '{"private": true}');
    await install('--engine-strict=false', await source());
  });

  test('it brings no CDK and no AWS SDK, and every dependency runs on this Node', async () => {
    expect(readdirSync(join(directory, 'node_modules')).filter((name) => /aws|smithy|constructs/.test(name))).toEqual(
      [],
    );
    expect(await exec(directory, 'npm', 'rebuild', '--engine-strict', '--ignore-scripts')).toContain('success');
  });

  test('the library can be imported and required', async () => {
    expect(await node('library.mjs', `import { fit } from 'alsoliked';\n${LIBRARY_CALL}`)).toBe('B\n');
    expect(await node('library.cjs', `const { fit } = require('alsoliked');\n${LIBRARY_CALL}`)).toBe('B\n');
  });

  test('alsoliked dev serves the dashboard and the client', async ({ onTestFinished }) => {
    const dev = spawn(join(directory, 'node_modules/.bin/alsoliked'), ['dev', '--port', '0'], { cwd: directory, env });
    onTestFinished(() => void dev.kill());
    const [line] = await once(createInterface(dev.stdout), 'line');
    const url = line.replace('Listening on ', '');
    expect(await (await fetch(url)).text()).toContain('<title>');
    const call = `import { createClient } from 'alsoliked/client';
      console.log((await createClient({ url: '${url}' }).recommendations({ user: 'customer-1' })).items[0].source);`;
    expect(await node('client.mjs', call)).toBe('collaborative\n');
  });

  test('a ten-line app type-checks and synthesizes, as an ES module and as CommonJS', async () => {
    const tools = ['aws-cdk-lib', 'constructs', '@types/node'];
    await install(...tools.map((tool) => `${tool}@${manifest.devDependencies[tool]}`));
    const others = `import { fit } from 'alsoliked';
      import { createClient } from 'alsoliked/client';
      export const id: string = fit([]).popular()[0].id;
      // @ts-expect-error: n is a number
      createClient({ url: '' }).popular({ n: 'ten' });`;
    const files = [write('app.mts', APP), write('app.cts', APP), write('others.mts', others)];
    const options = ['--strict', '--module', 'nodenext', '--types', 'node', '--outDir', 'built'];
    await exec(directory, process.execPath, resolve('node_modules/typescript/bin/tsc'), ...files, ...options).catch(
      ({ stdout }) => expect.fail(stdout),
    );
    for (const app of ['built/app.mjs', 'built/app.cjs']) await exec(directory, process.execPath, app);
    const { Resources } = JSON.parse(readFileSync(join(directory, 'cdk.out/Shop.template.json'), 'utf8'));
    expect(Object.values(Resources).filter(({ Type }) => Type === 'AWS::Lambda::Function')).toHaveLength(5);
  });
});
