import { generateKeyPairSync } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkNamedFiles } from '../../src/config/check.js';
import { tempDir } from '../support/cleanup.js';
import { gateway } from '../support/gateway.js';

const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'prime256v1' });
const PUBLIC = publicKey.export({ type: 'spki', format: 'pem' });
const PRIVATE = privateKey.export({ type: 'pkcs8', format: 'pem' });

test.each([
  ['fromKeyFile', { fromKeyFile: 'named' }, PUBLIC, PRIVATE],
  ['keyFile', { exporters: [{ type: 'mirror', keyFile: 'named' }] }, PRIVATE, PUBLIC],
  ['urlFile', { alerts: [{ type: 'slack', urlFile: 'named' }] }, 'https://example.org/s3cret', 's3cret'],
  ['passwordFile', { proxy: { url: 'http://proxy:3128', username: 'a', passwordFile: 'named' } }, 's3cret', '\n'],
])('a %s that is missing or wrong is a fault, which gives no secret away', async (key, settings, good, bad) => {
  const gate = gateway(settings);
  const faults = async () => checkNamedFiles(await gate.config()).faults;
  const path = join(gate.dir, 'named');
  expect(await faults()).toEqual([`${key}: cannot read ${path}: no such file`]);
  writeFileSync(path, bad);
  expect(await faults()).toEqual([expect.not.stringContaining('s3cret')]);
  writeFileSync(path, good);
  expect(await faults()).toEqual([]);
});

test('so are a missing CA and a missing program', async () => {
  const gate = gateway({
    caFile: 'ca.pem',
    exporters: [{ type: 'text', reload: ['./reload'] }],
    alerts: [{ type: 'command', command: ['./page'] }],
  });
  expect(checkNamedFiles(await gate.config()).faults.map((fault) => fault.split(':')[0])).toEqual([
    'caFile',
    'command',
    'reload',
  ]);
});

test('check FILE reads it as if it stood at --config, and writes nothing', async () => {
  const gate = gateway();
  const candidate = join(tempDir(), 'source');
  writeFileSync(candidate, 'stateDir: state\nfrom: feeds\nfromKeyFile: hub.pem\n');
  expect(await gate.run('check', candidate)).toMatchObject({
    exitCode: 2,
    stderr: `crawlgate: ${candidate}: fromKeyFile: cannot read ${gate.dir}/hub.pem: no such file`,
  });
  writeFileSync(join(gate.dir, 'hub.pem'), PUBLIC);
  expect(await gate.run('check', candidate)).toMatchObject({ exitCode: 0, stdout: `${candidate} is valid.` });
  writeFileSync(candidate, '');
  expect((await gate.run('check', candidate)).exitCode).toBe(2);
  expect(existsSync(gate.stateDir)).toBe(false);
});
