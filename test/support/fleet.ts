import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readState } from '../../src/state/state.js';
import { approve, rollBack } from '../../src/sync/override.js';
import { runPass } from '../../src/sync/pass.js';
import { tempDir } from './cleanup.js';
import { gateway } from './gateway.js';

export const SOURCE = 'common-crawlers';

export function keyPair(namedCurve = 'P-256') {
  const dir = tempDir();
  const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve });
  writeFileSync(join(dir, 'hub.key'), privateKey.export({ type: 'pkcs8', format: 'pem' }));
  writeFileSync(join(dir, 'hub.pub'), publicKey.export({ type: 'spki', format: 'pem' }));
  return { key: join(dir, 'hub.key'), pub: join(dir, 'hub.pub') };
}

/** A hub and one gateway, both synced, on a clock that ticks when it is read, and that the test may move. */
export async function fleet(gateSettings = {}) {
  const [keys, mirror] = [keyPair(), join(tempDir(), 'mirror')];
  const time = { now: Date.now() };
  const clock = () => new Date(time.now++).toISOString();
  const member = (settings) => {
    const gate = gateway(settings);
    return {
      ...gate,
      pass: async () => (await runPass(await gate.config(), clock)).outcome,
      approve: async (digest, note?) => approve(await gate.config(), clock, SOURCE, digest, note),
      rollBack: async (note?) => rollBack(await gate.config(), clock, SOURCE, note),
      lastEntry: async () => readState(await gate.config()).entries.at(-1),
    };
  };
  const signedBy = (keyFile) => ({ exporters: [{ type: 'mirror', dir: mirror, keyFile }] });
  const hub = member(signedBy(keys.key));
  const gate = member({ from: mirror, fromKeyFile: keys.pub, exporters: [{ type: 'json' }], ...gateSettings });
  /** The hub reads this list; gives what it made of it. */
  const publish = async (prefixes) => {
    hub.publish({ [SOURCE]: prefixes });
    return (await hub.pass()).sources[SOURCE];
  };
  await hub.pass();
  await gate.pass();
  return {
    keys,
    mirror,
    time,
    clock,
    hub,
    gate,
    publish,
    signedBy,
    read: async () => (await gate.pass()).sources[SOURCE],
  };
}
