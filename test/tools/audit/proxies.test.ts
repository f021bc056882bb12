import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { AGENTS } from '../../../src/catalogue/agents.js';
import { Scanner } from '../../../src/tools/audit/scan/scanner.js';
import { proxyFinder } from '../../../src/tools/audit/tally/peers.js';
import { caddyJson, combined, FIREFOX, GOOGLEBOT, IIS_HEADER, iis, nginxJson, seeded } from '../../support/logs.js';
import { CRAWLER, FETCHER, STRANGER } from '../verify/support.js';
import { quickLaptop } from './in-process.js';
import { audited, clientsOf } from './support.js';

const PROXY = '198.51.100.7';

/** Ordinary requests, with this many different agents. */
function visitors(count: number, agents: number, visit: (index: number) => object) {
  return Array.from({ length: count }, (_, index) =>
    combined({ client: PROXY, agent: `${FIREFOX}.${index % agents}`, ...visit(index) }),
  );
}

test.each([
  [
    'the hop next to the proxy, not the forged one before it',
    '10.0.0.7',
    `${CRAWLER}, ${STRANGER}`,
    `${STRANGER} fake`,
  ],
  ['the client behind two proxies', '10.0.0.7', `${STRANGER}, ${CRAWLER}:443, 10.0.0.8`, `${CRAWLER} genuine`],
  ['a peer that is no proxy', STRANGER, CRAWLER, `${STRANGER} fake`],
  ['a public proxy that names no client', '198.51.100.7', '-', '198.51.100.7 unknown'],
  ['nobody beyond a hop that is no address', '10.0.0.7', `${CRAWLER}, unknown`, '10.0.0.7 unknown'],
  ['the last of very many hops', '10.0.0.7', `${`${CRAWLER}, `.repeat(900)}${STRANGER}`, `${STRANGER} fake`],
])('--trust-proxy judges %s', async (_, client, forwarded, wanted) => {
  const lines = [IIS_HEADER, ...[combined, nginxJson, caddyJson, iis].map((format) => format({ client, forwarded }))];
  const { clients } = await audited(lines, '--trust-proxy', '10.0.0.0/8', '--trust-proxy', '198.51.100.7');
  expect(clients).toEqual([`${wanted} 4`]);
});

test.each([
  ['with X-Forwarded-For and one agent', (index) => ({ forwarded: `45.0.0.${index % 5}`, agent: FIREFOX })],
  ['without X-Forwarded-For', () => ({})],
  ['among others in its /24', (index) => ({ client: `198.51.100.${100 + index}` })],
  ['of a CDN that spreads its requests over many /24s', (index) => ({ client: `198.51.${index}.1` })],
  ['in the network of a CDN that brings most requests', () => ({ client: '198.51.7.1' })],
])('a proxy %s stays out of --fakes, and a fake that comes directly does not', async (_, visit) => {
  const log = [combined({ client: PROXY }), combined({ client: STRANGER }), ...visitors(40, 20, visit)].join('\n');
  const { stdout, stderr } = await quickLaptop().pipe(log, 'audit', '--no-dns', '--fakes');
  expect(stdout).toBe(STRANGER);
  expect(stderr).toMatch(/likely proxies: 198\.51\.100\.7\..*--trust-proxy.*--not-proxy/);
});

test('--not-proxy removes the doubt', async () => {
  const lines = [combined({ client: PROXY }), ...visitors(40, 20, () => ({}))];
  expect((await audited(lines)).data.suspectedProxies).toEqual([PROXY]);
  expect((await audited(lines, '--not-proxy', PROXY)).clients).toEqual([`${PROXY} fake 1`]);
});

test.each([
  ['a few agents and forwarded addresses', visitors(200, 19, (index) => ({ forwarded: `45.0.0.${index % 4}` }))],
  ["the site's backends after the agent", visitors(50, 1, (index) => ({ forwarded: `45.0.0.${index}:80` }))],
  ['private forwarded addresses', visitors(50, 1, (index) => ({ forwarded: `10.0.0.${index}` }))],
  ['many agents in a minority of its requests', visitors(25, 25, () => ({}))],
])('a fake cannot pass for a proxy with %s', async (_, ordinary) => {
  const claims = Array.from({ length: 30 }, (_, index) => combined({ client: PROXY, forwarded: `45.1.1.${index}` }));
  expect((await audited([...ordinary, ...claims])).clients).toEqual([`${PROXY} fake 30`]);
});

test('a proxy that forwards for visitors is one, though most of its requests are claims', async () => {
  const ordinary = visitors(10, 10, (index) => ({ forwarded: `45.0.0.${index}` }));
  const claims = Array(30).fill(combined({ client: PROXY, forwarded: CRAWLER }));
  expect((await audited([...ordinary, ...claims])).clients).toEqual([`${PROXY} unknown 30`]);
});

test.each([
  ['only real crawlers', [CRAWLER, '66.249.1.2'], [], 'unknown'],
  ["only Google's fetchers", [FETCHER, FETCHER], [], 'unknown'],
  ['a real crawler and a fake', [CRAWLER, STRANGER], [], 'unknown'],
  ['real crawlers behind other hops', [`10.0.0.1, ${CRAWLER}`, `${CRAWLER}, 45.0.0.1`], [], 'unknown'],
  ['only fakes', [STRANGER, '45.0.0.1'], [], 'fake'],
  ['a real crawler, and makes a claim of its own', [CRAWLER, undefined], [], 'fake'],
  ['only real crawlers, and is known to be no proxy', [CRAWLER, CRAWLER], ['--not-proxy', PROXY], 'fake'],
  ['only real crawlers, and is none of the named proxies', [CRAWLER, CRAWLER], ['--trust-proxy', '10.0.0.7'], 'fake'],
])('a peer that forwards %s (%j %j) is %s', async (_, visitors, flags, verdict) => {
  const lines = [...visitors.map((forwarded) => combined({ client: PROXY, forwarded })), combined({ client: CRAWLER })];
  expect((await audited(lines, ...flags)).clients).toEqual([`${PROXY} ${verdict} 2`, `${CRAWLER} genuine 1`]);
});

test('fakes whose every claim is forwarded come with a warning', async () => {
  const forwarded = combined({ client: PROXY, forwarded: STRANGER });
  expect((await audited([forwarded])).data.allForwarded).toBe(true);
  expect((await audited([forwarded, combined({ client: STRANGER })])).data.allForwarded).toBe(false);
});

test('a peer that forwards a crawler whose ranges come only after the scan is no fake', async () => {
  const gate = quickLaptop();
  gate.publish({ gptbot: ['20.171.207.0/24'] });
  const log = combined({ client: PROXY, agent: 'GPTBot/1.2', forwarded: '20.171.207.1' });
  const { stdout, stderr } = await gate.pipe(log, 'audit', '--no-dns', '--all-sources', '--fakes');
  expect([stdout, stderr]).toEqual(['', expect.stringContaining(`likely proxies: ${PROXY}`)]);
});

test.each([
  ['writes the header', '45.0.0.1', ['genuine', 'unknown', 'fake']],
  ['leaves the header to the client', '-', ['unknown', 'unknown', 'unknown']],
])("an Envoy that %s, as its visitors' lines show (%s), gives %j", async (_, visitor, verdicts) => {
  const line = (header, agent) =>
    `[${new Date().toISOString()}] "GET / HTTP/2" 200 - 0 9 3 2 "${header}" "${agent}" "id" "a.test" "10.0.0.1:80"`;
  const lines = [
    line(CRAWLER, GOOGLEBOT),
    line(STRANGER, GOOGLEBOT),
    line(`${CRAWLER},${PROXY}`, GOOGLEBOT),
    ...Array(4).fill(line(visitor, FIREFOX)),
  ];
  const { data, stderr } = await audited(lines);
  expect([data.clients.map(({ verdict }) => verdict), stderr]).toEqual([
    verdicts,
    expect.stringContaining('use_remote_address'),
  ]);
});

test('a proxy is seen though it appears only at the end of a long log', async () => {
  const direct = visitors(200, 30, (index) => ({ client: `45.${index}.0.1` })).join('\n');
  const lines = [...Array(300).fill(direct), ...visitors(600, 60, () => ({})), combined({ client: PROXY })];
  expect((await audited(lines)).clients).toEqual([`${PROXY} unknown 1`]);
});

describe('where only some lines are sampled', () => {
  test.each([
    // Sampled requests, their agents, how many requests each stands for, and the peer's claims.
    [7, 7, 20, 20, true],
    [18, 15, 20, 20, true],
    [6, 6, 5000, 1, false],
    [18, 10, 20, 1, false],
    [500, 19, 20, 1, false],
    [7, 7, 20, 70, false],
    [19, 19, 1, 1, false],
    [20, 20, 1, 19, true],
  ])(
    '%i samples with %i agents, each for %i, beside %i claims: proxy is %s',
    (count, agents, weight, claims, wanted) => {
      for (const peerOf of [() => 0x2d000001n, (index) => 0x2d000001n + BigInt(index % 100)]) {
        const sample = Array.from({ length: count }, (_, index) => ({
          peer: peerOf(index),
          agent: `Browser/${index % agents}`,
          weight,
        }));
        expect(proxyFinder(sample, (visit) => visit(peerOf(0), claims))(peerOf(0))).toBe(wanted);
      }
    },
  );

  test('the sample is the same whatever the thread read before, and however a pipe cuts the bytes', () => {
    const log = Buffer.from(`${visitors(9000, 9000, () => ({})).join('\n')}\n`);
    const sampleOf = (starts: number[], piece: number) => {
      const scanner = new Scanner({ agents: AGENTS, proxies: [] } as never, 3e6, undefined);
      const { sample } = scanner.counter.tally;
      return starts.map((start) => {
        const from = sample.length;
        scanner.begin(start);
        for (let at = 0; at < log.length; at += piece) scanner.blocks.write(log.subarray(at, at + piece));
        return sample.slice(from);
      });
    };
    const [alone] = sampleOf([9e6], 65_536);
    expect(alone.length).toBeGreaterThan(1000);
    expect(sampleOf([0, 5e6, 9e6], 65_536)[2]).toEqual(alone);
    expect(sampleOf([9e6], 1000)[0]).toEqual(alone);
  });

  test('small proxies stay out of --fakes, and fakes with a handful of agents do not, plain, gzipped or piped', async () => {
    const random = seeded(3);
    const template = combined({ client: 'CLIENT', agent: `${FIREFOX}.AGENT`, forwarded: CRAWLER });
    const [proxies, fakes] = [58, 91].map((first) => Array.from({ length: 8 }, (_, n) => `${first}.${n}.0.7`));
    const lines = Array.from({ length: 120_000 }, (_, index) => {
      const [turn, direct] = [index % 400, `45.${random(256)}.${random(256)}.1`];
      const client = proxies[turn] ?? fakes[turn - 8] ?? direct;
      return template.replace('CLIENT', client).replace('AGENT', String(random(fakes.includes(client) ? 6 : 100)));
    });
    const log = [...lines, ...[...proxies, ...fakes].map((client) => combined({ client }))].join('\n');
    const gate = quickLaptop();
    for (const file of [gate.save('a.log', log), gate.save('a.gz', gzipSync(log, { level: 1 }))]) {
      expect((await gate.run('audit', '--no-dns', '--fakes', file)).stdout).toBe(fakes.join('\n'));
    }
    expect((await gate.pipe(log, 'audit', '--no-dns', '--fakes')).stdout).toBe(fakes.join('\n'));
  });
});

test('trustedProxies takes CIDRs and sources, --trust-proxy adds to it, and missing ranges end the audit', async () => {
  const gate = quickLaptop({ trustedProxies: ['cloudflare', '10.0.0.0/8'] });
  const log = gate.save('access.log', [
    combined({ client: '10.0.0.7', forwarded: `${CRAWLER}, ${PROXY}, 104.16.0.9` }),
  ]);
  const audit = () => gate.json('audit', '--no-dns', '--trust-proxy', PROXY, log);
  expect(await audit()).toMatchObject({ exitCode: 1, stdout: '', stderr: expect.stringContaining('trusted proxy') });
  writeFileSync(join(gate.feeds, 'cloudflare.json'), '104.16.0.0/13\n2606:4700::/32\n');
  expect(clientsOf((await audit()).data)).toEqual([`${CRAWLER} genuine 1`]);
});

test.each(['http_cf_connecting_ip', 'true_client_ip', 'X-Real-IP'])(
  'in JSON, %s names the client behind a proxy',
  async (key) => {
    const line = JSON.stringify({ remote_addr: PROXY, [key]: CRAWLER, agent: 'Googlebot/2.1' });
    expect((await audited([line], '--trust-proxy', PROXY)).clients).toEqual([`${CRAWLER} genuine 1`]);
  },
);

test('an address whose end the server has zeroed is no fake', async () => {
  const claim = combined({ client: '203.0.113.0' });
  const from = (end: number) => visitors(5, 1, (index) => ({ client: `45.0.${index}.${index && end}` }));
  expect((await audited([claim, ...from(0)])).data.clients).toMatchObject([
    { verdict: 'unknown', reason: 'no-address' },
  ]);
  expect((await audited([claim, ...from(7)])).clients).toEqual(['203.0.113.0 fake 1']);
});
