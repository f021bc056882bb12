import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { proxyFor } from '../../../src/base/net/proxy.js';
import { fingerprint, gateway } from '../../support/gateway.js';
import { local, namespace, until } from '../../support/host.js';
import { CLI } from '../../support/machine.js';
import { needs } from '../../support/needs.js';
import { freePort, listen, serve, serveFolder } from '../../support/servers.js';
import { certificate } from '../../support/tls.js';

const download = { retries: 0 };

async function secureFeed(
  gate,
  tls = certificate(),
  handler = ({ url }, response) => response.end(readFileSync(join(gate.feeds, url))),
) {
  return { from: `https://127.0.0.1:${await listen(createServer(tls, handler))}`, caFile: tls.file, download };
}

const runWith = (gate, env) => local.crawlgate(['--config', gate.file], { env });

describe('certificates', () => {
  needs('openssl');

  test('an unknown one is refused, whatever the environment says, until caFile names it', async () => {
    const gate = gateway();
    const { caFile, ...feed } = await secureFeed(gate);
    gate.configure(feed);
    const refused = await runWith(gate, { NODE_TLS_REJECT_UNAUTHORIZED: '0' });
    expect([refused.exitCode, refused.stdout]).toEqual([
      1,
      expect.stringMatching(/certificate of .* is not trusted .* set caFile/),
    ]);
    gate.configure({ ...feed, caFile });
    expect((await gate.run()).exitCode).toBe(0);
  });

  test('caFile adds to what was trusted already', async () => {
    const gate = gateway();
    const feed = await secureFeed(gate);
    gate.configure({ ...feed, caFile: certificate().file });
    expect((await runWith(gate, { NODE_EXTRA_CA_CERTS: feed.caFile })).exitCode).toBe(0);
  });

  test('SSL_CERT_FILE names the store, as for curl', async () => {
    const gate = gateway();
    const { caFile, ...feed } = await secureFeed(gate);
    gate.configure(feed);
    expect((await runWith(gate, { SSL_CERT_FILE: caFile })).exitCode).toBe(0);
  });

  describe("the host's store", () => {
    needs('namespace');

    test('is trusted, with or without caFile', async () => {
      const gate = gateway();
      const { caFile, ...feed } = await secureFeed(gate);
      const script = `mount -t tmpfs none /etc/ssl; mkdir /etc/ssl/certs; cp ${caFile} /etc/ssl/certs/ca-certificates.crt; "$@"`;
      const onHost = ['unshare', '-rm', 'sh', '-ec', script, 'sh', process.execPath, CLI, '--config', gate.file];
      for (const settings of [feed, { ...feed, caFile: certificate().file }]) {
        gate.configure(settings);
        const { exitCode, all } = await local.exec(onHost);
        expect(exitCode, all).toBe(0);
      }
    });
  });

  test('one for another name is refused', async () => {
    const gate = gateway();
    gate.configure(await secureFeed(gate, certificate('DNS:other.example')));
    expect((await gate.run()).stdout).toMatch(/certificate .* does not match/);
  });

  test('HTTPS is never followed down to HTTP, even on loopback', async () => {
    const gate = gateway();
    const location = await serve((_, response) => response.end());
    gate.configure(await secureFeed(gate, certificate(), (_, response) => response.writeHead(302, { location }).end()));
    expect((await gate.run()).stdout).toContain('which is not HTTPS');
  });
});

describe('through tinyproxy', () => {
  needs('tinyproxy', 'openssl', 'namespace');
  const proxy = '127.0.0.1:3128';

  /** A host of its own, where the feeds are served over HTTPS at an address that is not loopback. */
  async function proxied() {
    const host = await namespace();
    const [gate, { file: caFile }] = [gateway({}, host), certificate('IP:10.9.0.1')];
    await host.sh('ip addr add 10.9.0.1/32 dev lo');
    const settings = join(gate.dir, 'proxy.conf');
    writeFileSync(settings, 'Port 3128\nListen 127.0.0.1\nBasicAuth gate s3cret-pass\nLogLevel Info\n');
    const { output } = host.start(['tinyproxy', '-d', '-c', settings]);
    const tls = ['-cert', caFile, '-key', caFile.replace('cert.pem', 'key.pem')];
    const server = host.start(['openssl', 's_server', '-WWW', '-accept', '10.9.0.1:443', ...tls], { cwd: gate.feeds });
    await until(() => output().includes('Accepting connections') && server.output().includes('ACCEPT'));
    const run = (env) => host.crawlgate(['--config', gate.file], { env });
    return { ...gate, run, output, feed: { from: 'https://10.9.0.1', caFile, download } };
  }

  test('the configured proxy carries HTTPS and HTTP, with its password from a file', async () => {
    const gate = await proxied();
    writeFileSync(join(gate.dir, 'password'), '\ufeffs3cret-pass\r\n');
    const alerts = [{ type: 'heartbeat', url: 'http://10.9.0.1:81/ping' }];
    gate.configure({ ...gate.feed, alerts, proxy: { url: proxy, username: 'gate', passwordFile: 'password' } });
    expect((await gate.run({})).stdout).toMatch(/common-crawlers +new/);
    await until(() => gate.output().match(/Request .*CONNECT 10.9.0.1/g)?.length === 5);
    await until(() => gate.output().includes('GET http://10.9.0.1:81/ping'));
  });

  test('HTTPS_PROXY is used, a wrong password is named but never shown, and NO_PROXY exempts', async () => {
    const gate = await proxied();
    gate.configure(gate.feed);
    const HTTPS_PROXY = `http://gate:wr0ng@${proxy}`;
    const refused = await gate.run({ HTTPS_PROXY });
    expect(refused.stdout).toMatch(/the proxy 127\S+ answered 40[17]: its user or password/);
    expect(refused.all + JSON.stringify(fingerprint(gate.stateDir))).not.toContain('wr0ng');
    expect((await gate.run({ HTTPS_PROXY, NO_PROXY: 'example.org, 10.9.0.0/24' })).exitCode).toBe(0);
    expect((await gate.run({ https_proxy: HTTPS_PROXY.replace('wr0ng', 's3cret-pass') })).exitCode).toBe(0);
  });

  test('a certificate is checked inside the tunnel too', async () => {
    const gate = await proxied();
    gate.configure({ ...gate.feed, caFile: null, proxy: `http://gate:s3cret-pass@${proxy}` });
    expect((await gate.run({ NODE_TLS_REJECT_UNAUTHORIZED: '0' })).stdout).toMatch(
      /certificate of 10.9.0.1 is not trusted/,
    );
  });
});

test('loopback never goes through a proxy', async () => {
  let asked = 0;
  const proxy = await serve((_, response) => response.end(String(asked++)));
  const gate = gateway();
  const from = await serveFolder(local, gate.feeds);
  for (const settings of [{ from }, { from, proxy }]) {
    gate.configure(settings);
    expect([(await runWith(gate, { HTTP_PROXY: proxy })).exitCode, asked]).toEqual([0, 0]);
  }
});

test('a proxy that is down, silent or misspelt is named', async () => {
  const port = await freePort();
  const gate = gateway({ from: 'https://mirror.invalid', download: { retries: 0, timeoutSeconds: 3 } });
  expect((await runWith(gate, { HTTPS_PROXY: `127.0.0.1:${port}` })).stdout).toContain(
    `the proxy 127.0.0.1:${port} refused`,
  );
  const silent = `127.0.0.1:${await listen(createTcpServer())}`;
  expect((await runWith(gate, { HTTPS_PROXY: silent })).stdout).toContain(`within 3 s through the proxy ${silent}`);
  const misspelt = await runWith(gate, { HTTPS_PROXY: `http://localhost:12/s3cret@127.0.0.1:${port}` });
  expect(misspelt.stdout).toContain('HTTPS_PROXY is not a proxy URL');
  expect(misspelt.all).not.toContain('s3cret');
});

test.each([
  ['*', true],
  ['example.org', true],
  ['.EXAMPLE.org', true],
  ['*.example.org', true],
  ['ample.org', false],
  ['example.org:443', true],
  ['example.org:8443', false],
  ['10.0.0.0/8,', false],
])('NO_PROXY=%s exempts mirror.example.org: %s', (entry, exempt) => {
  vi.stubEnv('NO_PROXY', entry);
  expect(proxyFor(new URL('https://mirror.example.org/'), { proxy: { url: 'proxy:3128' } }) === undefined).toBe(exempt);
  vi.unstubAllEnvs();
});

describe('with no route out', () => {
  needs('namespace');

  test("the defaults ask for Google's five files, name DNS as the cause, and fall back on nothing", async () => {
    const gate = gateway({ from: null, download }, await namespace());
    const { exitCode, data } = await gate.json();
    expect(exitCode).toBe(1);
    expect(Object.keys(data.sources)).toHaveLength(5);
    for (const [name, { reasons }] of Object.entries(data.sources)) {
      expect(reasons[0]).toContain(`https://developers.google.com/static/crawling/ipranges/${name}.json: DNS lookup`);
    }
    expect(Object.keys(gate.exported()).sort()).toEqual(['ipset/sets.ipset', 'nftables/sets.nft']);
    expect(gate.out('nftables/sets.nft')).not.toMatch(/add element|flush/);
  });
});
