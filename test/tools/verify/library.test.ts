import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { refuseFakes } from '../../../examples/middleware.mjs';
import { DAY, HOUR, MINUTE } from '../../../src/base/time.js';
import { openVerifier } from '../../../src/index.js';
import { later } from '../../support/cleanup.js';
import { SAMPLE } from '../../support/feeds.js';
import { local, until } from '../../support/host.js';
import { FIREFOX, GOOGLEBOT, YETI } from '../../support/logs.js';
import { ROOT } from '../../support/machine.js';
import { nameServer } from './name-server.js';
import { CRAWLER, CUSTOMER, laptop, STRANGER } from './support.js';

/** Not in the sample ranges, and confirmed by the name server. */
const BY_DNS = '66.249.66.7';
const fakeAt = (index: number) => `45.${index >> 16}.${(index >> 8) & 255}.${index & 255}`;

afterEach(() => vi.restoreAllMocks());

/** Moves both clocks on. */
function skip(ms: number) {
  for (const clock of [Date, performance]) {
    const now = vi.isMockFunction(clock.now) ? clock.now.getMockImplementation() : clock.now.bind(clock);
    vi.spyOn(clock, 'now').mockImplementation(() => now() + ms);
  }
}

async function opened(dns: string | false = false, { synced = true } = {}) {
  const gate = laptop({ exporters: [{ type: 'text' }] });
  if (synced) await gate.run('sync');
  const errors: string[] = [];
  const verifier = await openVerifier({ config: gate.file, dns, onError: ({ message }) => errors.push(message) });
  later(verifier.close);
  const reason = async (address: string, agent = GOOGLEBOT) => (await verifier.verify({ address, agent }))?.reason;
  return { gate, verifier, errors, reason };
}

test('a result is that of verify --json, and there is none without a claim', async () => {
  const { address: dns } = await nameServer();
  const { gate, verifier, reason } = await opened(dns);
  const addresses = [CRAWLER, `::ffff:${CUSTOMER}`, BY_DNS, STRANGER, '10.0.0.1'];
  const results = await Promise.all(addresses.map((address) => verifier.verify({ address, agent: GOOGLEBOT })));
  expect(results.map(({ verdict }) => verdict)).toEqual(['genuine', 'customer', 'genuine', 'fake', 'unknown']);
  expect({ results }).toEqual((await gate.json('verify', '--resolver', dns, '--agent', GOOGLEBOT, ...addresses)).data);
  for (const agent of [FIREFOX, 'Acme (like Googlebot)', '', undefined]) {
    expect(await verifier.verify({ address: STRANGER, agent })).toBeUndefined();
  }
  for (const address of [undefined, 'unknown', `${CRAWLER}, ${STRANGER}`])
    expect(await reason(address)).toBe('no-address');
});

test("it takes what other frameworks give: a whole URL, or a header's values as a list", async () => {
  const { verifier, reason } = await opened();
  const path = 'https://site.example/robots.txt';
  expect((await verifier.verify({ address: STRANGER, agent: GOOGLEBOT, path })).reason).toBe('robots-txt');
  expect([await reason([CRAWLER]), await reason([CRAWLER, STRANGER])]).toEqual(['listed', 'no-address']);
});

test('opening fails on a configuration or a resolver that is wrong', async () => {
  const { dir, file } = laptop();
  await expect(openVerifier({ config: join(dir, 'none.yaml') })).rejects.toThrow('no such file');
  await expect(openVerifier({ config: file, dns: 'dns.test' })).rejects.toThrow('dns: expected an address');
});

test('it follows a hold, an approval and a source that is turned on', async () => {
  const { gate, reason } = await opened();
  expect(await reason('45.1.1.1')).toBe('unlisted');
  gate.publish({ 'common-crawlers': [...SAMPLE['common-crawlers'], '45.1.1.0/27'], naverbot: ['125.209.235.0/24'] });
  const { data } = await gate.json('sync');
  skip(1000);
  expect(await reason('45.1.1.1')).toBe('held');
  await gate.run('approve', 'common-crawlers', data.sources['common-crawlers'].digest);
  skip(1000);
  expect([await reason('45.1.1.1'), await reason(STRANGER, YETI)]).toEqual(['listed', 'source-off']);
  gate.configure({ exporters: [{ type: 'text' }], sources: { naverbot: {} } });
  await gate.run('sync');
  skip(1000);
  expect(await reason(STRANGER, YETI)).toBe('unlisted');
});

test('damaged state is reported, and the last good ranges serve until they are stale or it is mended', async () => {
  const { gate, reason, errors } = await opened();
  const path = join(gate.stateDir, 'state.json');
  const good = readFileSync(path);
  writeFileSync(path, '{');
  expect([await reason(CRAWLER), await reason(STRANGER)]).toEqual(['listed', 'unlisted']);
  expect(errors).toEqual([expect.stringContaining('is damaged')]);
  skip(22 * DAY);
  expect([await reason(CRAWLER), await reason(STRANGER)]).toEqual(['listed', 'ranges-stale']);
  writeFileSync(path, good);
  skip(MINUTE);
  await reason(CRAWLER);
  expect(errors).toHaveLength(2);
});

test('with no state it downloads, renews the download, and keeps the last good one', async () => {
  const { gate, reason, errors } = await opened(false, { synced: false });
  expect([await reason(CRAWLER), await reason('66.249.100.1')]).toEqual(['listed', 'ranges-unchecked']);
  gate.publish({ 'common-crawlers': ['66.249.100.0/27'] });
  rmSync(join(gate.feeds, 'user-triggered-fetchers.json'));
  skip(4 * HOUR);
  await until(async () => (await reason('66.249.100.1')) === 'listed');
  expect(await reason(CUSTOMER)).toBe('listed');
  expect(errors).toEqual([expect.stringContaining('user-triggered-fetchers: ')]);
});

test('DNS answers are remembered, and expire', async () => {
  const server = await nameServer();
  const { reason } = await opened(server.address);
  expect(await Promise.all([reason(BY_DNS), reason(BY_DNS)])).toEqual(['confirmed', 'confirmed']);
  expect([await reason(BY_DNS), server.queries]).toEqual(['confirmed', 2]);
  server.denies = true;
  skip(HOUR + 1);
  expect(await reason(BY_DNS)).toBe('unlisted');
});

test('what a resolver denied while it denied every name is not held against an address later', async () => {
  const server = Object.assign(await nameServer(), { denies: true });
  const { reason } = await opened(server.address);
  expect([await reason(BY_DNS), await reason(STRANGER, YETI)]).toEqual(['unlisted', 'source-off']);
  server.denies = false;
  skip(3000);
  expect([await reason(BY_DNS), await reason(STRANGER, YETI)]).toEqual(['confirmed', 'unconfirmed']);
});

test('in a flood with DNS silent, a listed address does not wait, nobody is fake, and DNS is used again afterwards', async () => {
  const server = Object.assign(await nameServer(), { repliesLeft: 0 });
  const { reason } = await opened(server.address);
  const flood = Array.from({ length: 3000 }, (_, index) => reason(fakeAt(index)));
  expect(await Promise.race([reason(CRAWLER), flood[0]])).toBe('listed');
  expect(new Set(await Promise.all(flood))).toEqual(new Set(['dns-failed']));
  expect(server.queries).toBeLessThanOrEqual(300);
  server.repliesLeft = Infinity;
  await until(async () => (await reason(BY_DNS)) === 'confirmed');
});

test('a resolver that is down reaches onError, once, and a broken zone does not', async () => {
  const server = Object.assign(await nameServer(), { code: 2 });
  const { reason, errors } = await opened(server.address);
  expect([await reason(STRANGER), await reason('66.249.200.1')]).toEqual(['unlisted', 'dns-failed']);
  await until(() => server.queries >= 9);
  expect(errors).toEqual([]);
  server.denies = true;
  skip(MINUTE);
  await until(async () => (await reason(STRANGER)) === 'dns-failed' && errors.length > 0);
  await reason(fakeAt(1));
  expect(errors).toEqual([expect.stringContaining('DNS is down (server failure)')]);
});

test('it learns a crawler from an edited configuration, and calls no request for /robots.txt fake', async () => {
  const { gate, verifier, reason } = await opened();
  gate.configure({ sources: { acme: { agents: ['AcmeBot'] } }, exporters: [{ type: 'text' }] });
  skip(MINUTE);
  expect(await reason(STRANGER, 'AcmeBot/1.0')).toBe('no-proof');
  const paths = ['/robots.txt', '/robots.txt?a', '/robots.txt/../admin', '/a/robots.txt'];
  const results = await Promise.all(
    paths.map((path) => verifier.verify({ address: STRANGER, agent: GOOGLEBOT, path })),
  );
  expect(results.map(({ verdict }) => verdict)).toEqual(['unknown', 'unknown', 'fake', 'fake']);
});

test('the example middleware refuses a fake, and nobody else', async () => {
  const middleware = refuseFakes((await opened()).verifier);
  const server = createServer((request, response) => {
    middleware(Object.assign(request, { ip: request.headers.client }), response, () => response.end());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  later(() => server.close());
  const status = async ([client, agent, path = '/']) =>
    (await fetch(`http://127.0.0.1:${server.address().port}${path}`, { headers: { client, 'user-agent': agent } }))
      .status;
  const visits = [
    [STRANGER, GOOGLEBOT],
    [CRAWLER, GOOGLEBOT],
    [STRANGER, FIREFOX],
    [STRANGER, YETI],
    [STRANGER, GOOGLEBOT, '/robots.txt'],
  ];
  expect(await Promise.all(visits.map(status))).toEqual([503, 200, 200, 200, 200]);
});

const SERVICE = `
import assert from 'node:assert/strict';
import fs from 'node:fs';
import v8 from 'node:v8';

const [library, config, dns] = process.argv.slice(1);
const observe = () => ({
  listeners: process.eventNames().map((name) => [name, process.listenerCount(name)]),
  patched: [process.emit, process.reallyExit, process.cwd, fs.close, fs.readFile, Error.stackTraceLimit],
  umask: process.umask(),
  v8Flags: v8.cachedDataVersionTag(),
  env: { ...process.env },
});
const before = observe();
const verifier = await (await import(library)).openVerifier({ config, dns });
assert.equal((await verifier.verify({ address: '${BY_DNS}', agent: 'Googlebot' })).reason, 'confirmed');
assert.deepEqual(observe(), before);
`;

test('the built library leaves its process as it was, prints nothing, and lets it end without close', async () => {
  const args = [join(ROOT, 'dist/index.js'), laptop().file, (await nameServer()).address];
  const { all, exitCode } = await local.exec([process.execPath, '--input-type=module', '-e', SERVICE, ...args], {
    timeout: 30_000,
  });
  expect([all, exitCode]).toEqual(['', 0]);
});
