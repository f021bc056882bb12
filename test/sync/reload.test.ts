import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { systemClock } from '../../src/base/time.js';
import { dryRun, runPass } from '../../src/sync/pass.js';
import { restore } from '../../src/sync/restore.js';
import { SAMPLE } from '../support/feeds.js';
import { gateway } from '../support/gateway.js';

/** A gateway whose reload command notes how long a file is, and fails while the file `broken` exists. */
function reloading(type: string, file: string) {
  const gate = gateway({
    exporters: [...new Set([type, 'json'])].map((each) => ({
      type: each,
      ...(each === type && { reload: ['./reload.sh', file] }),
    })),
  });
  const script = `cd ${gate.dir}; if [ -e broken ]; then echo 'no server' >&2; exit 1; fi; wc -l <"state/out/${type}/$1" >>calls`;
  writeFileSync(join(gate.dir, 'reload.sh'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const [calls, broken] = [join(gate.dir, 'calls'), join(gate.dir, 'broken')];
  return {
    ...gate,
    broken,
    calls: () => (existsSync(calls) ? readFileSync(calls, 'utf8').trim().split('\n').map(Number) : []),
    pass: async () => (await runPass(await gate.config(), systemClock)).outcome.exporters[0],
    isOk: () => JSON.parse(gate.out('json/status.json')).ok,
  };
}

test('reload runs after the files change, and not otherwise, in a dry run or at boot', async () => {
  const gate = reloading('text', 'google_crawlers.txt');
  await dryRun(await gate.config(), systemClock);
  expect(gate.calls()).toEqual([]);
  await gate.pass();
  await gate.pass();
  gate.publish({ 'common-crawlers': [...SAMPLE['common-crawlers'], '66.249.40.0/27'] });
  await gate.pass();
  expect(gate.calls()).toEqual([160, 161]);

  // What the boot puts back is reloaded by the next pass.
  rmSync(join(gate.stateDir, 'out/text'), { recursive: true });
  await restore({ config: gate.file }, systemClock);
  expect(gate.calls()).toHaveLength(2);
  await gate.pass();
  expect(gate.calls()).toEqual([160, 161, 161]);
});

test('a reload that was due is not lost with the state', async () => {
  const gate = reloading('text', 'google_crawlers.txt');
  writeFileSync(gate.broken, '');
  await gate.pass();
  for (const name of ['state.json', 'journal.jsonl', 'files']) rmSync(join(gate.stateDir, name), { recursive: true });
  rmSync(gate.broken);
  await gate.pass();
  await gate.pass();
  expect(gate.calls()).toEqual([160]);
});

test.each([
  ['text', 'google_crawlers.txt'],
  ['json', 'status.json'],
])('a failed reload of %s is a failed export, which outlasts a boot and is tried again', async (type, file) => {
  const gate = reloading(type, file);
  writeFileSync(gate.broken, '');
  expect(await gate.pass()).toMatchObject({ status: 'failed', reasons: [expect.stringContaining('no server')] });
  expect(gate.isOk()).toBe(false);
  await restore({ config: gate.file }, systemClock);
  expect(gate.isOk()).toBe(false);
  rmSync(gate.broken);
  await gate.pass();
  await gate.pass();
  expect([gate.isOk(), gate.calls().length]).toEqual([true, 1]);
});

test('a command written as one string is refused', async () => {
  const gate = gateway({ exporters: [{ type: 'nginx', reload: 'nginx -s reload' }] });
  await expect(gate.config()).rejects.toThrow('there is no shell');
});
