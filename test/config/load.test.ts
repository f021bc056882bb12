import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { UsageError } from '../../src/base/errors.js';
import { loadConfig, SYSTEM_CONFIG } from '../../src/config/load.js';
import { findHome } from '../../src/config/salvage.js';
import { tempDir } from '../support/cleanup.js';
import { gateway } from '../support/gateway.js';
import { local } from '../support/host.js';
import { codeBlocks } from '../support/manual.js';

function load(content, dir = tempDir()) {
  writeFileSync(join(dir, 'config.yaml'), content);
  return loadConfig({ config: join(dir, 'config.yaml') });
}

test.each([
  ['statedir: x', 'statedir: unknown key; expected one of stateDir,'],
  ['schedule: hourly', 'schedule: expected a cron expression'],
  ['schedule: */5 * * * *', 'put quotes round'],
  ['from: http://mirror.example', 'from: expected an https:// URL'],
  ['sources: { googlebot: {} }', 'sources.googlebot: expected url, addresses or agents, or a name'],
  ['sources: { common-crawlers: { guard: { maxAddedPercent: 50% } } }', 'guard.maxAddedPercent: expected number'],
  ['lists: { a: [naverbot] }', 'lists.a[0]: naverbot is off'],
  ['lists: { "a; flush ruleset": [common-crawlers] }', 'expected a list name'],
  ['exporters: [{ type: nft }]', 'exporters[0].type: expected one of json,'],
  ['exporters: [{ type: nftables, apply: yes }]', 'exporters[0].apply: expected boolean'],
  ['exporters: [{ type: nftables, table: "inet a; flush ruleset" }]', 'exporters[0].table: expected a family'],
  ['exporters: [{ type: json, apply: true }]', 'exporters[0].apply: unknown key'],
  ['exporters: [{ type: json }, { type: json }]', 'exporters[1].dir: expected a folder of its own'],
  ['alerts: [{ type: webhook }]', 'alerts[0]: expected either url or urlFile'],
  ['alerts: [{ type: webhook, url: hooks.example/s3cret }]', 'alerts[0].url: expected an http'],
  ['alerts: [{ type: webhook, url: "https://a/s3cret }]', 'line 1, column'],
  ['proxy: ftp://me:s3cret@proxy', 'proxy.url: expected a proxy URL'],
  ['exporters:\n\t- type: json', 'line 2, column 1: invalid YAML: Tabs'],
  ['from: a\nfrom: b', 'line 2, column 1: invalid YAML: Map keys must be unique'],
  ['stateDir=/srv', 'expected lines of the form "key: value"'],
  [Buffer.from('\ufefffrom: a', 'utf16le'), 'save it as UTF-8'],
  [Buffer.from('23c7d1b1db', 'hex'), 'save it as UTF-8'],
  ['#'.repeat(2 ** 20 + 1), 'the limit is 1 MiB'],
])('refusal %# names the file, and no secret', async (content, message) => {
  const error = await load(content).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toContain(message);
  expect(error.message).toContain('/config.yaml: ');
  expect(error.message).not.toContain('s3cret');
});

test('a bad or missing configuration exits 2, in one line', async () => {
  const gate = gateway({ download: { retries: 'many' } });
  expect(await gate.run()).toMatchObject({
    exitCode: 2,
    all: `crawlgate: ${gate.file}: download.retries: expected number, received string`,
  });
  expect((await local.crawlgate(['status', '--config', gate.dir])).exitCode).toBe(2);
  expect((await local.crawlgate(['status', '--config', `${gate.file}x`])).exitCode).toBe(2);
});

const CLEAN = 'stateDir: 상태\nexporters:\n  - type: nftables\n    table: inet gate\n';

test.each([
  `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`,
  `# gateway\n${CLEAN}`.replaceAll('\n', '\r'),
  `---\n# 구글 크롤러\n\n${CLEAN.replaceAll('\n', '  # 설명\n\n')}alerts:\n  # - none yet`,
  '{\n\t"stateDir": "상태",\n\t"exporters": [{"type": "nftables", "table": "inet gate"}]\n}',
])('%j, in a Korean folder, is the clean file', async (content) => {
  const dir = join(tempDir(), '설정 폴더');
  mkdirSync(dir);
  const config = await load(content, dir);
  expect(config.stateDir).toBe(join(dir, '상태'));
  const text = (loaded) => JSON.stringify({ ...loaded, digest: undefined });
  expect(text(config)).toBe(text(await load(CLEAN, dir)));
});

test('by default no exporter touches the kernel', async () => {
  const { targets } = await load('# nothing yet');
  expect(targets.map(({ label, apply }) => `${label} ${apply}`)).toEqual([
    'json false',
    'nftables false',
    'ipset false',
  ]);
});

test('every example in config/ and the docs loads', async () => {
  const packaged = readFileSync('config/config.yaml', 'utf8');
  const examples = [
    packaged,
    packaged.replace(/^( *)# (?=- |proxy:| {2})/gm, '$1'),
    readFileSync('config/start.yaml', 'utf8'),
    ...readdirSync('docs').flatMap((page) => codeBlocks(page, 'yaml')),
  ];
  expect(examples.length).toBeGreaterThan(8);
  // test/exporters/plugin.test.ts loads those that need a plug-in's file.
  for (const example of examples.filter((text) => !/^[^#\n]*module:/m.test(text))) {
    await expect(load(example), example).resolves.toHaveProperty('targets');
  }
});

test('a command for a message has sudo where a person could not run it without', () => {
  expect(findHome({ config: SYSTEM_CONFIG, stateDir: undefined }).adminCommand).toBe('sudo crawlgate');
});

test('an empty file, as a full disk leaves, is refused unless flags say where the state or the feeds are', async () => {
  const gate = gateway();
  writeFileSync(gate.file, '');
  await expect(gate.config()).rejects.toThrow('the file is empty');
  expect((await loadConfig({ config: gate.file, stateDir: gate.stateDir })).sources).toHaveLength(5);
});
