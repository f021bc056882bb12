import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { jsonSchemas } from '../../scripts/json-schemas.js';
import { buildProgram } from '../../src/cli/program.js';
import { tempDir } from '../support/cleanup.js';
import { gateway } from '../support/gateway.js';
import { local, namespace } from '../support/host.js';
import { CLI } from '../support/machine.js';
import { needs } from '../support/needs.js';

const paths = (command, words = []) => [
  words,
  ...command.commands.flatMap((sub) => paths(sub, [...words, sub.name()])),
];

test.each(paths(buildProgram()).map((words) => [words]))('the help of %j has an example', async (words) => {
  const { stdout, exitCode } = await local.crawlgate([...words, '--help']);
  expect(stdout.split('Examples:')[1]).toContain(['crawlgate', ...words].join(' '));
  expect(exitCode).toBe(0);
});

test.each([
  [['snyc'], 'unknown command "snyc"'],
  [['sync', '--dryrun'], 'Did you mean --dry-run?'],
  [['approve', 'common-crawlers', 'abcdef', '--dry-run'], '--dry-run goes with sync only'],
  [['--exit-code'], '--exit-code goes with --dry-run'],
  [['approve'], "missing required argument 'source'"],
])('%j is bad usage', async (words, message) => {
  const { stderr, exitCode } = await gateway().run(...words);
  expect(stderr).toContain(message);
  expect(exitCode).toBe(2);
});

test('the published schemas are up to date, and ranges.json keeps to its own', async () => {
  const published = (name) => JSON.parse(readFileSync(join('config', name), 'utf8'));
  for (const [name, schema] of Object.entries(await jsonSchemas()))
    expect(published(name), 'npm run schemas').toEqual(schema);
  const gate = gateway();
  await gate.run();
  const ranges = z.fromJSONSchema(published('ranges.schema.json'));
  expect(ranges.safeParse(JSON.parse(gate.out('json/ranges.json'))).error).toBeUndefined();
  expect(ranges.safeParse({}).success).toBe(false);
});

test('the demo tells its story to the end', async () => {
  expect(await local.sh('node_modules/.bin/tsx scripts/demo.ts')).toMatch(/first.*accept.*hold.*approve +common/s);
});

describe('with no route out', () => {
  needs('namespace');

  test("the defaults ask for Google's files, fail aloud, and fall back on nothing", async () => {
    const env = { XDG_STATE_HOME: tempDir(), HTTPS_PROXY: '', https_proxy: '' };
    const { all, exitCode } = await (await namespace()).crawlgate(['--config', 'config/start.yaml'], { env });
    expect(all).toContain('https://developers.google.com/static/crawling/ipranges/user-triggered-agents.json: ');
    expect(exitCode).toBe(1);
    expect(readFileSync(join(env.XDG_STATE_HOME, 'crawlgate/out/nftables/sets.nft'), 'utf8')).not.toContain(
      'add element',
    );
  });
});

describe('under a user ID with no name and no home', () => {
  needs('namespace');

  test('commands work, and one that needs a state folder asks for it', async () => {
    const { dir, feeds } = gateway();
    const run = (...words) =>
      local.exec(['unshare', '--map-user=54321', process.execPath, CLI, '--from', feeds, ...words], {
        cwd: dir,
        env: { PATH: process.env.PATH },
        extendEnv: false,
      });
    for (const words of [['--dry-run'], ['verify', '--no-dns', '66.249.0.1'], ['sync', '--state-dir', 'mine']]) {
      const { exitCode, all } = await run(...words);
      expect(exitCode, all).toBe(0);
    }
    expect(await run('sync')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('--state-dir') });
  });
});
