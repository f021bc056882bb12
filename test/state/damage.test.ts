import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sha256 } from '../../src/base/digest.js';
import { verifyState } from '../../src/state/verify.js';
import { SAMPLE } from '../support/feeds.js';
import { fingerprint, gateway } from '../support/gateway.js';
import { local } from '../support/host.js';
import { CLI } from '../support/machine.js';
import { needs } from '../support/needs.js';
import { webhook } from '../support/servers.js';

const COMMON = SAMPLE['common-crawlers'];

async function synced(settings = {}) {
  const gate = gateway(settings);
  await gate.run();
  return { ...gate, at: (name) => join(gate.stateDir, name) };
}

test('any one changed byte of the journal is found, on its line', async () => {
  const gate = await synced();
  const [config, whole] = [await gate.config(), readFileSync(gate.at('journal.jsonl'))];
  expect(verifyState(config)).toMatchObject({ ok: true, files: 5 });
  let line = 1;
  for (const [index, byte] of whole.entries()) {
    writeFileSync(gate.at('journal.jsonl'), whole.with(index, byte ^ (1 << (index % 8))));
    expect(verifyState(config).faults).toEqual([expect.stringContaining(`journal.jsonl, line ${line},`)]);
    if (byte === 10) line++;
  }
});

test('a line that is rewritten, with a good hash of its own, is found by the line after it', async () => {
  const gate = await synced();
  const [first, ...rest] = readFileSync(gate.at('journal.jsonl'), 'utf8').split('\n');
  const forged = first.replace(/"actor":"[^"]*"/, '"actor":"someone"').replace(/,"hash".*/, '');
  writeFileSync(gate.at('journal.jsonl'), [`${forged},"hash":"${sha256(forged)}"}`, ...rest].join('\n'));
  expect(verifyState(await gate.config()).faults).toEqual([
    'journal.jsonl, line 2, does not follow the line before it',
  ]);
});

test('history --verify names a stored file with a changed byte, and gives the head that was logged', async () => {
  const gate = gateway();
  const head = /Journal head.*/.exec((await gate.run()).stderr)[0];
  expect(await gate.run('history', '--verify')).toMatchObject({ exitCode: 0, stdout: expect.stringContaining(head) });
  const [name] = readdirSync(join(gate.stateDir, 'files'));
  const path = join(gate.stateDir, 'files', name);
  writeFileSync(path, readFileSync(path, 'utf8').replace('/27', '/26'));
  const { exitCode, stdout } = await gate.run('history', '--verify');
  expect([exitCode, stdout]).toEqual([1, expect.stringMatching(`${name} does not match its hash .*journal line \\d`)]);
});

const remove = (path) => rmSync(path, { recursive: true });
const garble = (path) => writeFileSync(path, '\0\0\0');
const shorten = (path) => writeFileSync(path, readFileSync(path, 'utf8').replace(/.*\n$/, ''));

test.each([
  ['deleted', ['state.json'], remove],
  ['garbled', ['state.json'], garble],
  ['deleted', ['journal.jsonl'], remove],
  ['garbled', ['journal.jsonl'], garble],
  ['shortened', ['journal.jsonl'], shorten],
  ['added to', ['journal.jsonl'], (path) => appendFileSync(path, '{}\n')],
  ['deleted', ['files'], remove],
  ['deleted', ['state.json', 'journal.jsonl'], remove],
])('state with a %s %j is reported, and recovering it lets no sharp change by', async (_, names, harm) => {
  const gate = await synced();
  const before = gate.exported();
  for (const name of names) harm(gate.at(name));
  gate.publish({ 'common-crawlers': COMMON.slice(20) });
  expect(await gate.run()).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/damaged[\s\S]*recover\b/) });
  expect((await gate.run('restore')).exitCode).toBe(1);
  expect((await gate.run('recover')).exitCode).toBe(0);
  expect((await gate.json()).data.sources['common-crawlers'].status).toBe('held');
  expect(gate.exported()).toEqual(before);
  expect((await gate.run('history', '--verify')).exitCode).toBe(0);
});

test('state from a newer version is refused and left as it is, even by recover', async () => {
  const gate = await synced();
  writeFileSync(gate.at('state.json'), '{"format":4}');
  const before = fingerprint(gate.stateDir, 'alerts.json');
  for (const command of ['sync', 'recover', 'restore', 'status']) {
    expect(await gate.run(command)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('newer crawlgate') });
  }
  expect(fingerprint(gate.stateDir, 'alerts.json')).toEqual(before);
});

test('writers that start together take turns', async () => {
  const gate = gateway();
  const results = await Promise.all([gate.run(), gate.run(), gate.run(), gate.run()]);
  expect(results.map(({ exitCode }) => exitCode)).toEqual([0, 0, 0, 0]);
  expect(results.flatMap(({ stderr }) => stderr.match(/first snapshot taken/g) ?? [])).toHaveLength(5);
  expect((await gate.json('history', '--verify')).data).toMatchObject({ ok: true, head: { seq: 6 } });
});

describe('on a file system of its own', () => {
  needs('namespace');

  test.each([
    ['no space left', 'cat /dev/zero >state/filler || true', 'rm state/filler'],
    ['read-only', 'mount -o remount,bind,ro state', 'mount -o remount,bind,rw state'],
  ])('%s: nothing changes, the alert goes out, and the next pass succeeds', async (cause, harm, mend) => {
    const hook = await webhook();
    const gate = gateway({ alerts: [{ type: 'webhook', url: hook.url }] });
    const script = `mkdir state; mount -t tmpfs -o size=1m none state
      crawlgate() { "$0" ${CLI} --config config.yaml "$@" >/dev/null && echo 0 || echo $?; }
      crawlgate; cp -r state/out before; sed -i s,66.249.0.0,66.249.99.0, feeds/*
      ${harm}; crawlgate; crawlgate --dry-run; diff -r before state/out
      ${mend}; crawlgate; crawlgate history --verify; grep -c 66.249.99.0 state/out/nftables/sets.nft`;
    const { stdout } = await local.exec(['unshare', '-rm', 'sh', '-ec', script, process.execPath], { cwd: gate.dir });
    expect(stdout.split('\n')).toEqual(['0', '1', '0', '0', '0', '1']);
    expect(hook.received.slice(5)).toMatchObject([{ kind: 'pass', text: expect.stringContaining(cause) }]);
  });
});
