import { createServer } from 'node:net';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/base/time.js';
import { downloadAll } from '../../src/sources/download.js';
import { fetchFile } from '../../src/sources/fetch.js';
import { feedText, SAMPLE } from '../support/feeds.js';
import { gateway } from '../support/gateway.js';
import { freePort, listen, serve } from '../support/servers.js';

const BODY = feedText(SAMPLE['common-crawlers']);

/** Downloads one source, and gives the cause of its failure or the number of its prefixes. */
async function attempt(from: string, download = {}) {
  const config = await gateway({ from, download: { retries: 0, timeoutSeconds: 10, ...download } }).config();
  const [result] = await downloadAll({ ...config, sources: config.sources.slice(0, 1) }, systemClock);
  return 'failure' in result ? result.failure.cause : result.feed.prefixes.length;
}

test('the five files are asked for at once', async () => {
  const waiting = [];
  const from = await serve((_, response) => {
    if (waiting.push(response) === 5) for (const each of waiting) each.end(BODY);
  });
  const results = await downloadAll(await gateway({ from, download: { retries: 0 } }).config(), systemClock);
  expect(results.map((result) => 'feed' in result)).toEqual([true, true, true, true, true]);
});

test.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['br', brotliCompressSync],
])('a %s reply is read', async (name, compress) => {
  expect(
    await attempt(await serve((_, response) => response.setHeader('content-encoding', name).end(compress(BODY)))),
  ).toBe(80);
});

const bomb = Buffer.concat(Array(2000).fill(gzipSync(Buffer.alloc(4 << 20, 32))));
const pour = (response) => response.write(Buffer.alloc(1 << 16, 32), (error) => error || pour(response));

test.each([
  ['answers 404', (response) => response.writeHead(404).end(BODY), 'HTTP 404 Not Found'],
  ['answers 304 to a first request', (response) => response.writeHead(304).end(), 'HTTP 304 Not Modified'],
  ['answers 206', (response) => response.writeHead(206).end(BODY), 'HTTP 206'],
  ['resets', (response) => response.socket.resetAndDestroy(), 'closed the connection'],
  [
    'promises more than it sends',
    (response) => response.writeHead(200, { 'content-length': 99_999 }).write(BODY, () => response.socket.end()),
    'closed the connection',
  ],
  [
    'promises less than it sends',
    (response) => response.socket.end(`HTTP/1.1 200 OK\r\ncontent-length: 50\r\n\r\n${BODY}`),
    /cut off|malformed/,
  ],
  [
    'redirects in a loop',
    (response) => response.writeHead(302, { location: '/again' }).end(),
    'redirects more than 5 times',
  ],
  [
    'redirects to plain HTTP elsewhere',
    (response) => response.writeHead(302, { location: 'http://mirror.invalid/x?key=1' }).end(),
    'redirects to http://mirror.invalid/x, which is not HTTPS',
  ],
  ['redirects to a file', (response) => response.writeHead(302, { location: 'file:///etc/passwd' }).end(), 'not HTTPS'],
  [
    'sends 8 GB of compressed spaces',
    (response) => response.setHeader('content-encoding', 'gzip').end(bomb),
    'the limit is 16 MiB',
  ],
  ['never stops', pour, 'the limit is 16 MiB'],
  [
    'sends half a gzip',
    (response) => response.setHeader('content-encoding', 'gzip').end(gzipSync(BODY).subarray(0, 99)),
    'compressed reply is damaged',
  ],
  [
    'sends false brotli',
    (response) => response.setHeader('content-encoding', 'br').end(BODY),
    'compressed reply is damaged',
  ],
  [
    'uses an encoding not asked for',
    (response) => response.setHeader('content-encoding', 'zstd').end(BODY),
    'unknown Content-Encoding "zstd"',
  ],
  [
    'switches protocols',
    (response) => response.socket.write('HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n'),
    'sent no HTTP reply',
  ],
  ['does not speak HTTP', (response) => response.socket.end('220 mail ready\r\n'), 'malformed reply'],
])('a server that %s is refused, with the cause', async (_, behave, cause) => {
  expect(await attempt(await serve((_, response) => behave(response)))).toMatch(cause);
});

describe('a reply that only the end of the connection ends', () => {
  const LIST = `${SAMPLE['common-crawlers'].join('\n')}\n`;
  const CUT = LIST.replace(/(.*\n){2}$/, '');
  const read = async (url) => {
    const options = { network: {}, download: { retries: 0, timeoutSeconds: 10 } };
    return String((await fetchFile(new URL(url), options)).body);
  };
  const unframed = (body, close = 'end', headers = '') =>
    serve(({ socket }) => {
      socket.write(`HTTP/1.1 200 OK\r\nConnection: close\r\n${headers}\r\n`);
      socket.write(body, () => setTimeout(() => socket[close](), 50));
    });

  test.each(['resetAndDestroy', 'end'])('is refused if it is a plain list, after %s', async (close) => {
    await expect(read(await unframed(CUT, close))).rejects.toThrow('the list may be cut off');
  });

  test('is read if it marks its own end', async () => {
    expect(await attempt(await unframed(`\ufeff${BODY}`))).toBe(80);
    expect(await read(await unframed(gzipSync(LIST), 'end', 'Content-Encoding: gzip\r\n'))).toBe(LIST);
    expect(await read(`${await unframed('signed')}/manifest.sig`)).toBe('signed');
  });

  test('is not what a chunked list is', async () => {
    expect(await read(await serve((_, response) => response.write(LIST, () => response.end())))).toBe(LIST);
    const cut = await serve((_, response) => response.write(CUT, () => response.socket.end()));
    await expect(read(cut)).rejects.toThrow('closed the connection');
  });
});

test.each([
  ['stalls', () => {}],
  [
    'trickles',
    (response) =>
      response.on(
        'close',
        clearInterval.bind(
          null,
          setInterval(() => response.write(' '), 20),
        ),
      ),
  ],
])('a server that %s meets the deadline', async (_, behave) => {
  expect(await attempt(await serve((_, response) => behave(response)), { timeoutSeconds: 0.4 })).toContain(
    'no complete reply within 0.4 s',
  );
});

test('the deadline covers a TLS handshake that never ends, and the program exits', async () => {
  const from = `https://127.0.0.1:${await listen(createServer())}`;
  const { exitCode, stdout } = await gateway({ from, download: { retries: 0, timeoutSeconds: 0.4 } }).run();
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining('timed out')]);
});

test('a closed port is named', async () => {
  const port = await freePort();
  expect(await attempt(`http://127.0.0.1:${port}`)).toContain(`127.0.0.1:${port} refused the connection`);
});

test.each([
  [503, {}, 3],
  [404, {}, 1],
  [429, { 'retry-after': '3600' }, 1],
])('status %i with %j is tried %i times', async (status, headers, times) => {
  let requests = 0;
  await attempt(await serve((_, response) => response.writeHead(status, headers).end(String(requests++))), {
    retries: 2,
  });
  expect(requests).toBe(times);
});

test('a retry waits for Retry-After', async () => {
  const times = [];
  const from = await serve((_, response) =>
    times.push(performance.now()) === 1 ? response.writeHead(429, { 'retry-after': '2' }).end() : response.end(BODY),
  );
  expect(await attempt(from, { retries: 1 })).toBe(80);
  expect(times[1] - times[0]).toBeGreaterThan(1990);
});

test('five redirects are followed, and a permanent one is a warning for that file alone', async () => {
  const from = await serve(({ url }, response) => {
    const hops = url === '/common-crawlers.json' ? 0 : Number(url.slice(1));
    if (hops < 5) response.writeHead(301, { location: `/${hops + 1}` }).end();
    else response.end(BODY);
  });
  const { exitCode, stderr } = await gateway({ from }).run();
  expect(exitCode).toBe(0);
  expect(stderr.match(/\S+: file has moved.*/g)).toEqual([
    `common-crawlers: file has moved. It redirects permanently to ${from}/5.`,
  ]);
});

test("a mirror's login and query are sent, and never shown", async () => {
  const seen = [];
  const base = await serve(({ url, headers }, response) =>
    response.writeHead(500).end(String(seen.push(url, headers.authorization))),
  );
  expect(await attempt(`${base.replace('//', '//me:p%40ss@')}/google/?key=k3y`)).toBe(
    `${base}/google/common-crawlers.json: the server answered HTTP 500 Internal Server Error`,
  );
  expect(seen).toEqual(['/google/common-crawlers.json?key=k3y', `Basic ${btoa('me:p@ss')}`]);
});

test('a folder without the file says so', async () => {
  expect(await attempt('nowhere')).toMatch(/nowhere\/common-crawlers.json: no such file/);
});
