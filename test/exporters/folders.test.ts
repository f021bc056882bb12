import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { EXPORTERS } from '../../src/exporters/registry.js';
import { SAMPLE } from '../support/feeds.js';
import { fingerprint, gateway } from '../support/gateway.js';
import { filesIn } from './support.js';

test('over a quota, an exporter fails with the numbers and keeps its old files, and the others go on', async () => {
  const gate = gateway({ exporters: [{ type: 'cloud-armor', maxRules: 16, dir: 'armor' }, { type: 'text' }] });
  expect((await gate.run('sync')).exitCode).toBe(0);
  const before = fingerprint(join(gate.dir, 'armor'));
  gate.publish({ 'common-crawlers': [...SAMPLE['common-crawlers'], '66.249.200.0/27'] });
  const { exitCode, data } = await gate.json('sync');
  expect(exitCode).toBe(1);
  expect(data.exporters[0].reasons[0]).toContain('It needs 17 rules of up to 10 ranges; the limit is 16.');
  expect(fingerprint(join(gate.dir, 'armor'))).toEqual(before);
  expect(gate.out('text/google_crawlers.txt')).toContain('66.249.200.0/27');
});

test("when a list shrinks, the surplus rule files go, and the operator's own files stay", async () => {
  const gate = gateway({ exporters: [{ type: 'cloud-armor', dir: 'armor' }] });
  const dir = join(gate.dir, 'armor');
  await gate.run('sync');
  writeFileSync(join(dir, 'rule-5.json'), 'mine');
  gate.configure({ exporters: [{ type: 'cloud-armor', dir: 'armor', lists: ['google_customer_fetchers'] }] });
  await gate.run('sync');
  const { 'priorities.json': priorities, 'rule-5.json': mine, ...rules } = filesIn(dir);
  const { used, unused } = JSON.parse(priorities);
  expect(mine).toBe('mine');
  expect(Object.keys(rules)).toEqual(used.map((priority) => `rule-${priority}.json`));
  expect([used.length, unused[0], unused.at(-1)]).toEqual([8, 1008, 1099]);
});

test("the built-in exporters can share one folder, but for Apache's verdict, which is named as nginx's is", async () => {
  const types = [...EXPORTERS.keys()].filter((type) => type !== 'apache-verdict');
  const gate = gateway({ exporters: types.map((type) => ({ type, dir: 'all' })) });
  const { exitCode, data } = await gate.json('sync');
  expect(exitCode).toBe(0);
  expect(readdirSync(join(gate.dir, 'all'))).toHaveLength(data.exporters.flatMap(({ files }) => files).length);
});

test.each(['shared', 'link'])(
  'a second exporter that wants the same file in %s fails, and overwrites nothing',
  async (dir) => {
    const gate = gateway({
      exporters: [
        { type: 'text', dir: 'shared' },
        { module: 'rival.mjs', dir },
      ],
    });
    mkdirSync(join(gate.dir, 'shared'));
    symlinkSync('shared', join(gate.dir, 'link'));
    writeFileSync(
      join(gate.dir, 'rival.mjs'),
      "export default { type: 'rival', render: () => ({ 'google_crawlers.txt': 'x' }) }",
    );
    const { exitCode, data } = await gate.json('sync');
    expect(exitCode).toBe(1);
    expect(data.exporters[1].reasons[0]).toMatch(/The text exporter writes .*shared\/google_crawlers.txt too/);
    expect(filesIn(join(gate.dir, 'shared'))['google_crawlers.txt']).toContain('66.249.0.0/27');
  },
);

test('two exporters of one type are refused one folder', async () => {
  const gate = gateway({ exporters: [{ type: 'text' }, { type: 'text', lists: ['google_user_fetchers'] }] });
  await expect(gate.config()).rejects.toThrow('exporters[1].dir: expected a folder of its own');
});
