import assert from 'node:assert/strict';
import { BlockList } from 'node:net';
import { join } from 'node:path';
import { isbot } from 'isbot';
import { grouped } from '../../src/base/text.js';
import type * as library from '../../src/index.js';
import { local } from '../../test/support/host.js';
import { ROOT } from '../../test/support/machine.js';
import { realGateway } from '../../test/support/ranges.js';
import { nameServer } from '../../test/tools/verify/name-server.js';
import { type Contender, race, report } from './harness.js';
import { liveRequests } from './live-requests.js';

export const needs = ['data'];

const BUILT = join(ROOT, 'dist/index.js');

/** A service that meets a million distinct fakes, 200 at a time, and prints its memory in MB after each 200,000. */
const FLOOD = `
const [library, config, dns] = process.argv.slice(1);
const verifier = await (await import(library)).openVerifier({ config, dns });
for (let sent = 0, fakes = 0; sent < 1e6; ) {
  const addresses = Array.from({ length: 200 }, () => [45, sent >> 16, (sent >> 8) & 255, sent++ & 255].join('.'));
  const results = await Promise.all(addresses.map((address) => verifier.verify({ address, agent: 'Googlebot' })));
  fakes += results.filter(({ reason }) => reason === 'unconfirmed').length;
  if (sent % 200_000 > 0) continue;
  gc();
  const { heapUsed, rss } = process.memoryUsage();
  console.log(fakes + ' fake,heap ' + (heapUsed / 1e6).toFixed(1) + ' MB,resident ' + (rss / 1e6).toFixed(0) + ' MB');
}`;

export default async function run(): Promise<void> {
  const { file, prefixes } = await realGateway();
  const { openVerifier }: typeof library = await import(BUILT);
  const verifier = await openVerifier({ config: file, dns: false });
  const familyOf = (text: string): 'ipv4' | 'ipv6' => (text.includes(':') ? 'ipv6' : 'ipv4');
  // The peer gets the crawlers' lists alone, which is a quarter of what crawlgate searches.
  const crawlers = [...prefixes['common-crawlers'], ...prefixes['special-crawlers']];
  const list = new BlockList();
  for (const [network, length] of crawlers.map((cidr) => cidr.split('/'))) {
    list.addSubnet(network, Number(length), familyOf(network));
  }

  for (const percent of [0, 10, 100]) {
    const requests = liveRequests(100_000, percent, crawlers);
    const expected = requests.map(({ verdict }) => verdict);
    let found: (string | undefined)[] = [];
    const contender = (name: string, run: () => unknown): Contender => ({
      name,
      run,
      prepare: () => (found = []),
      check: () => assert.deepEqual(found, expected),
    });
    const ours = contender('openVerifier', async () => {
      for (const request of requests) found.push((await verifier.verify(request))?.verdict);
    });
    const peer = contender('isbot and BlockList', () => {
      for (const { address, agent } of requests) {
        found.push(isbot(agent) ? (list.check(address, familyOf(address)) ? 'genuine' : 'fake') : undefined);
      }
    });
    await race(`library: ${grouped(requests.length)} requests, ${percent}% of them claims`, [ours, peer], 5);
  }

  const node = [process.execPath, '--expose-gc', '--input-type=module', '-e', FLOOD];
  const { stdout } = await local.exec([...node, BUILT, file, (await nameServer()).address], { reject: true });
  report(
    'library: a million distinct fakes, each looked up in DNS',
    stdout.split('\n').map((line) => line.split(',')),
  );
}
