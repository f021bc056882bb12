import { generateKeyPairSync } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { systemClock } from '../../src/base/time.js';
import { EXPORTERS } from '../../src/exporters/registry.js';
import { readState } from '../../src/state/state.js';
import { approve, rollBack } from '../../src/sync/override.js';
import { dryRun, runPass } from '../../src/sync/pass.js';
import { restore } from '../../src/sync/restore.js';
import { reviewHolds } from '../../src/sync/review.js';
import { tempDir } from '../support/cleanup.js';
import { FIREWALL, firewall, webServer, wire } from '../support/firewall.js';
import { gateway } from '../support/gateway.js';
import { codeBlocks } from '../support/manual.js';
import { needs } from '../support/needs.js';
import { webhook } from '../support/servers.js';

const [DESK, CONTRACTOR] = ['10.1.0.0/24', '45.9.9.9/32'];
const CLOUD = JSON.stringify({ edge: ['45.1.0.0/24', '45.1.2.0/24'], vm: ['45.2.0.0/24'] });
const cdn = (select = '$.edge[*]') => ({ url: 'https://cdn.example/ips.json', select });
const TEXT = { type: 'text', lists: ['allowed'] };

/** A gateway whose one list is made of these sources. `pass` takes the next configuration's. */
function allowing(settings = {}, gate = gateway()) {
  gate.publish({ cdn: CLOUD });
  const configure = (sources) => {
    gate.configure({ sources, lists: { allowed: Object.keys(sources) }, exporters: [TEXT], ...settings });
    return gate.config();
  };
  return {
    ...gate,
    configure,
    pass: async (sources) => (await runPass(await configure(sources), systemClock)).outcome,
    allowed: () => gate.out('text/allowed.txt').split('\n').filter(Boolean),
    loseState() {
      for (const name of ['state.json', 'journal.jsonl', 'files'])
        rmSync(join(gate.stateDir, name), { recursive: true });
    },
  };
}

describe('addresses', () => {
  const office = (...addresses) => ({ office: { addresses } });

  test('change with no hold, down to none, and each change is shown, journalled and alerted', async () => {
    const hook = await webhook();
    const gate = allowing({ alerts: [{ type: 'webhook', url: hook.url }] });
    await gate.pass(office(DESK, CONTRACTOR));
    hook.received.length = 0;
    const removal = { status: 'changed', removed: [CONTRACTOR] };
    expect((await dryRun(await gate.configure(office(DESK)), systemClock)).sources.office).toMatchObject(removal);
    expect((await gate.pass(office(DESK))).sources.office).toMatchObject(removal);
    expect(gate.allowed()).toEqual([DESK]);
    expect(JSON.stringify(hook.received)).toContain('45.9.9.9');
    await gate.pass(office());
    expect(gate.allowed()).toEqual([]);
    expect((await gate.run('history', '--prefixes', '--source', 'office')).stdout).toContain(CONTRACTOR);
    expect((await gate.run('history', '--verify')).exitCode).toBe(0);
  });

  test('are never rolled back', async () => {
    const gate = allowing();
    await gate.pass(office(DESK, CONTRACTOR));
    await gate.pass(office(DESK));
    const config = await gate.config();
    await expect(async () => rollBack(config, systemClock, 'office')).rejects.toThrow(
      'change them in the configuration',
    );
  });

  test.each([
    ['an address', { ...office(DESK), guest: { addresses: [] } }],
    ['a whole source of them', office(DESK)],
  ])('removing %s takes effect while a source that is new to the list fails', async (_, sources) => {
    const gate = allowing();
    await gate.pass({ ...office(DESK), guest: { addresses: [CONTRACTOR] } });
    await gate.pass({ ...sources, broken: { url: 'https://broken.example' } });
    expect(gate.allowed()).toEqual([DESK]);
  });

  test('after the state was lost, the export stands in for the others, and a removal takes effect', async () => {
    const gate = allowing({ exporters: [TEXT, { type: 'json' }] });
    await gate.pass({ cdn: cdn(), ...office(DESK, CONTRACTOR) });
    gate.loseState();
    gate.publish({ cdn: '{}' });
    await gate.pass({ cdn: cdn(), ...office(DESK) });
    expect(gate.allowed()).toEqual([DESK, '45.1.0.0/24', '45.1.2.0/24']);
  });

  test('removing a whole source of them reaches a sets file while the state is lost and another fails', async () => {
    const gate = allowing({ exporters: [{ type: 'nftables', lists: ['allowed'] }] });
    const sources = { cdn: cdn(), ...office(DESK) };
    await gate.pass({ ...sources, guest: { addresses: [CONTRACTOR] } });
    gate.loseState();
    gate.publish({ cdn: '{}' });
    await gate.pass({ ...sources, guest: { addresses: [CONTRACTOR] } });
    await gate.pass(sources);
    expect(gate.out('nftables/sets.nft').match(/[\d.]+\/\d+/g)).toEqual([DESK, '45.1.0.0/24', '45.1.2.0/24']);
  });

  test('stay in force through a boot that comes between a new name for their source and its first pass', async () => {
    const gate = allowing();
    await gate.pass(office(DESK));
    await gate.configure({ desks: { addresses: [DESK] } });
    await restore({ config: gate.file }, systemClock);
    expect(gate.allowed()).toEqual([DESK]);
  });

  test('a family that leaves the list with its source is emptied at AWS', async () => {
    const gate = allowing({ exporters: [{ type: 'aws-wafv2', lists: ['allowed'] }] });
    await gate.pass({ cdn: cdn(), ...office('2a00:1450::/64') });
    await gate.pass({ cdn: cdn() });
    expect(JSON.parse(gate.out('aws-wafv2/allowed_v6.update.json')).Addresses).toEqual([]);
  });

  test.each([
    ['an empty one', office()],
    ['one whose only source is new, and fails', { broken: { url: 'https://broken.example' } }],
  ])('every exporter takes a private list, and then %s', async (_, next) => {
    const types = [...EXPORTERS.keys()].filter((type) => type !== 'mirror' && !type.endsWith('-verdict'));
    const gate = allowing({ exporters: types.map((type) => ({ type, lists: ['allowed'] })) });
    const holding = () => {
      const files = gate.exported();
      return types.filter((type) =>
        Object.keys(files).some((path) => path.startsWith(`${type}/`) && files[path].includes(DESK)),
      );
    };
    await gate.pass(office(DESK));
    expect(holding()).toEqual(types);
    const { exporters } = await gate.pass(next);
    expect(exporters.filter(({ status }) => status === 'failed')).toEqual([]);
    expect(holding()).toEqual([]);
  });
});

test.each(['text', 'aws-wafv2', 'ncloud-acg'])(
  'after the state was lost, %s is evidence of private ranges too',
  async (type) => {
    const gate = allowing({ exporters: [{ type, lists: ['allowed'] }] });
    const sources = { partner: { url: 'https://partner.example', allowPrivate: true } };
    gate.publish({ partner: `${CONTRACTOR}\n${DESK}\n` });
    await gate.pass(sources);
    const before = gate.exported();
    gate.loseState();
    gate.publish({ partner: `${CONTRACTOR}\n` });
    expect((await gate.pass(sources)).sources.partner.status).toBe('held');
    expect(gate.exported()).toEqual(before);
    gate.publish({ partner: `${CONTRACTOR}\n${DESK}\n` });
    expect((await gate.pass(sources)).sources.partner.status).toBe('new');
  },
);

test('a changed select is held, reviewed, approved and rolled back, and old history stays right', async () => {
  const gate = allowing();
  await gate.pass({ cdn: cdn() });
  const then = systemClock();
  const { status, digest } = (await gate.pass({ cdn: cdn('$.vm[*]') })).sources.cdn;
  const config = await gate.config();
  expect(status).toBe('held');
  expect(reviewHolds(config, readState(config), ['cdn'])).toMatchObject([{ added: ['45.2.0.0/24'] }]);
  await approve(config, systemClock, 'cdn', digest);
  expect(gate.allowed()).toEqual(['45.2.0.0/24']);
  expect((await gate.json('history', '--at', then)).data.lists.allowed.ipv4).toEqual(['45.1.0.0/24', '45.1.2.0/24']);
  await rollBack(config, systemClock, 'cdn');
  expect(gate.allowed()).toEqual(['45.1.0.0/24', '45.1.2.0/24']);
});

test('a signed mirror carries a selection, and each host keeps its own addresses', async () => {
  const dir = tempDir();
  const [mirror, keyFile, fromKeyFile] = ['mirror', 'hub.key', 'hub.pub'].map((name) => join(dir, name));
  const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(keyFile, privateKey.export({ type: 'pkcs8', format: 'pem' }));
  writeFileSync(fromKeyFile, publicKey.export({ type: 'spki', format: 'pem' }));
  const hub = allowing({ exporters: [{ type: 'mirror', dir: mirror, keyFile }, TEXT] });
  await hub.pass({ cdn: cdn(), office: { addresses: [CONTRACTOR] } });
  // They stay in force, and out of the mirror, while the URL that is to replace them fails.
  await hub.pass({ cdn: cdn(), office: { url: 'https://broken.example' } });
  expect(readdirSync(mirror)).not.toContain('office.json');
  expect(readFileSync(join(mirror, 'manifest.json'), 'utf8')).not.toContain('office');

  const gate = allowing({ from: mirror, fromKeyFile });
  await gate.pass({ cdn: cdn(), office: { addresses: [DESK] } });
  expect(gate.allowed()).toEqual([DESK, '45.1.0.0/24', '45.1.2.0/24']);

  hub.loseState();
  hub.publish({ cdn: '{}' });
  await hub.pass({ cdn: cdn(), office: { addresses: [CONTRACTOR] } });
  expect(readState(await hub.config()).entries).toContainEqual(
    expect.objectContaining({ action: 'adopt', source: 'cdn' }),
  );
});

describe('on a real kernel', () => {
  needs(...FIREWALL, 'curl', 'sysctl');

  async function manualsGateway() {
    const text = codeBlocks('configuration.md', 'yaml')[0];
    expect(text.split('\n').length).toBeLessThan(20);
    const settings = parse(text);
    const gate = await firewall(['nftables'], settings);
    gate.publish({ uptimerobot: '45.7.7.7\n' });
    expect((await gate.run('sync')).exitCode).toBe(0);
    const remove = () => gate.configure({ sources: { ...settings.sources, office: { addresses: ['10.20.0.0/16'] } } });
    return { ...gate, remove };
  }

  test("the manual's gateway admits Googlebot, a monitor and an office, until the office is removed", async () => {
    const gate = await manualsGateway();
    await gate.host.sh(`nft 'add chain inet filter input { type filter hook input priority 0; policy drop; }
      add rule inet filter input ip saddr @allowed_v4 accept'`);
    const clients = ['66.249.1.1', '45.7.7.7', '203.0.113.12', '45.7.7.8'];
    const [outside] = await Promise.all([wire(gate.host, 1, clients), webServer(gate.host)]);
    const get = async (from) =>
      (await outside.exec(['curl', '-m', '3', '--interface', from, 'http://10.0.1.1/'])).stdout;
    expect(await Promise.all(clients.map(get))).toEqual(['ok', 'ok', 'ok', '']);
    gate.remove();
    await gate.run('sync');
    expect(await Promise.all(clients.map(get))).toEqual(['ok', 'ok', '', '']);
  });

  test('with state and file both lost, live sets that hold its private addresses go back into the file', async () => {
    const gate = await manualsGateway();
    const before = gate.out('nftables/sets.nft');
    rmSync(gate.stateDir, { recursive: true });
    gate.publish({ uptimerobot: '' });
    await gate.run('sync');
    expect(gate.out('nftables/sets.nft')).toBe(before);
  });

  test('a removal reaches the kernel while the state is lost and another source of the list fails', async () => {
    const gate = await manualsGateway();
    allowing({}, gate).loseState();
    gate.publish({ uptimerobot: '' });
    await gate.run('sync');
    const before = await gate.entries('allowed_v4');
    gate.remove();
    await gate.run('sync');
    expect(await gate.entries('allowed_v4')).toEqual(before.filter((entry) => !entry.startsWith('203.')));
    expect(before).toContain('203.0.113.12/30');
  });
});
