import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { assetsOf } from '../../../src/tools/robots/assets.js';
import { fetchSite } from '../../../src/tools/robots/site.js';
import { tempDir } from '../../support/cleanup.js';
import { gateway } from '../../support/gateway.js';
import { local } from '../../support/host.js';
import { needs } from '../../support/needs.js';
import { freePort, listen, serve } from '../../support/servers.js';
import { quickLaptop } from '../audit/in-process.js';
import { checked } from './support.js';

const RULES = 'User-agent: *\nDisallow: /a\nSitemap: https://a.example/sitemap.xml\n';
const PLAIN = { 'content-type': 'text/plain; charset=utf-8' };
const HTML = { 'content-type': 'text/html' };

/** Each page is `[status, headers, body]`. The home page is empty unless given. */
function site(pages: object) {
  return serve((request, response) => {
    const [status, headers, body] = pages[request.url] ?? [request.url === '/' ? 200 : 404];
    response.writeHead(status, headers).end(body);
  });
}

const fetched = async (url: string, paths = ['/a', '/b']) => checked(await fetchSite(new URL(url), {}, 10), paths);
const replying = async (...page: unknown[]) => fetched(await site({ '/robots.txt': page }));

// Googlebot and Yeti for /a, then both for /b.
const PARSED = [false, false, true, true];
const OPEN = [true, true, true, true];
const CLOSED = [false, false, false, false];

test.each([
  [200, PARSED],
  [203, PARSED],
  [204, OPEN],
  [302, OPEN],
  [400, OPEN],
  [401, OPEN],
  [403, OPEN],
  [404, OPEN],
  [410, OPEN],
  [429, [false, true, false, true]],
  [500, CLOSED],
  [503, CLOSED],
])('status %i', async (status, allowed) => {
  expect(await replying(status, PLAIN, RULES)).toMatchObject({ allowed, reply: { status } });
});

test('the reasons say what follows a server error, and that a 403 keeps nobody out', async () => {
  const { agents, codes } = await replying(503);
  expect(agents[0].reason).toContain('12 hours');
  expect(agents[1]).toMatchObject({ reason: expect.stringContaining('earlier copy'), assumed: null });
  expect(codes).toEqual(['site-blocked', 'site-blocked']);
  expect((await replying(403)).codes).toEqual(['refused']);
});

test.each([
  [5, PARSED],
  [6, OPEN],
])('%i redirects, the last to another site', async (count, allowed) => {
  const end = `${await site({ '/rules': [200, PLAIN, RULES] })}/rules`;
  const hops = Array.from({ length: count }, (_, hop) => [
    hop ? `/${hop}` : '/robots.txt',
    [301, { location: hop === count - 1 ? end : `/${hop + 1}` }],
  ]);
  const result = await fetched(await site(Object.fromEntries(hops)));
  expect(result.allowed).toEqual(allowed);
  expect(result.agents[1].reason.includes('more than 5 redirects')).toBe(count > 5);
});

test.each([
  [HTML, RULES, ['content-type', 'html']],
  [PLAIN, `\uFEFF <!DOCTYPE html>\n${RULES}`, ['html']],
])('an HTML page is no file to Yeti, while Google uses its valid lines', async (headers, body, codes) => {
  expect(await replying(200, headers, body)).toMatchObject({ allowed: [false, true, true, true], codes });
});

test.each(['<meta http-equiv="refresh" content="0;url=/rules">', '<script>location="/rules"</script>'])(
  '%s is not followed',
  async (body) => {
    const url = await site({ '/robots.txt': [200, HTML, body], '/rules': [200, PLAIN, RULES] });
    expect((await fetched(url)).allowed).toEqual(OPEN);
  },
);

test('another type is parsed, with a warning', async () => {
  const result = await replying(200, { 'content-type': 'application/octet-stream' }, RULES);
  expect(result).toMatchObject({ allowed: PARSED, codes: ['content-type'] });
});

test('rules past 500 KiB do not count', async () => {
  const result = await replying(200, PLAIN, `${RULES}${'#'.repeat(512_000)}\nDisallow: /b\n`);
  expect(result).toMatchObject({ allowed: PARSED, codes: ['too-large:4'] });
});

test('a file below the root does not count', async () => {
  const url = await site({ '/sub/robots.txt': [200, PLAIN, RULES] });
  expect(await fetched(`${url}/sub/robots.txt`)).toMatchObject({ allowed: OPEN, codes: ['not-at-root'] });
});

test('a server that never answers closes the site, which for Yeti is assumed', async () => {
  const { allowed, agents } = checked(await fetchSite(new URL(await serve(() => {})), {}, 0.2));
  expect(allowed).toEqual([false, false]);
  expect(agents.map((agent) => agent.assumed)).toEqual([null, expect.stringContaining('RFC 9309')]);
});

test('only what the home page loads is reported as blocked', async () => {
  const url = await site({
    '/robots.txt': [200, PLAIN, `${RULES}Disallow: /js/\nDisallow: /www/lib/\n`],
    '/': [302, { location: '/www/main.do' }],
    '/www/main.do': [200, HTML, '<script src="lib/app"></script>'],
  });
  expect((await fetched(url)).warnings).toEqual([
    { code: 'asset-blocked', line: 5, message: expect.stringMatching(/^Googlebot and Yeti .* \/www\/lib\/app$/) },
  ]);
});

test('a home page that cannot be read is mentioned', async () => {
  const url = await site({ '/robots.txt': [200, PLAIN, RULES], '/': [500] });
  expect((await fetched(url)).codes).toEqual(['home-page']);
});

test.each([
  ['<SCRIPT defer SRC=/a.js?x=1&amp;y=2></SCRIPT>', ['/a.js?x=1&y=2', '/favicon.ico']],
  [`<base href="/b/"><link href='a.css' rel="stylesheet"/><link rel="shortcut icon" href=/i>`, ['/b/a.css', '/i']],
  ['<link title="a > b" rel=stylesheet href=/a.css>', ['/a.css', '/favicon.ico']],
  ['<!-- <script src=/a.js></script> --><script>"<link rel=icon href=/i>"</script>', ['/favicon.ico']],
  ['<script data-src=/a.js src=//cdn.example/b.js></script><link rel=canonical href=/c>', ['/favicon.ico']],
  ['<template><script src=/a.js></script></template><script src="/b&#46;js"></script>', ['/b.js', '/favicon.ico']],
])('%s loads %j', (html, paths) => {
  expect(assetsOf(html, new URL('https://a.example/'))).toEqual(paths);
});

test('a page of a million open elements is given up, and said to be', () => {
  expect(assetsOf('<b></i>'.repeat(1_000_000), new URL('https://a.example/'))).toContain('nested more than 2000');
});

test('the command goes through the configured proxy, and checks the page that it was given', async () => {
  const asked = [];
  const proxy = await serve((request, response) => {
    asked.push(request.url);
    response.writeHead(200, PLAIN).end(RULES);
  });
  const origin = 'http://site.invalid';
  const { data, exitCode } = await quickLaptop({ proxy: { url: proxy } }).json('robots', 'check', `${origin}/a/1`);
  expect(asked.sort()).toEqual([`${origin}/`, `${origin}/robots.txt`]);
  expect(data.results[0]).toEqual({ agent: 'Googlebot', url: '/a/1', allowed: false, line: 2 });
  expect(exitCode).toBe(4);
});

test('a site that cannot be reached is a failure, and its login is not shown', async () => {
  const { all, exitCode } = await quickLaptop().run(
    'robots',
    'check',
    `http://me:s3cret@127.0.0.1:${await freePort()}`,
  );
  expect(all).toContain('refused the connection');
  expect(all).not.toContain('s3cret');
  expect(exitCode).toBe(1);
});

test('a URL of another scheme, host or port is refused', async () => {
  const url = await site({});
  for (const other of [url.replace('http', 'https'), url.replace('127.0.0.1', 'localhost'), await site({})]) {
    const { stderr, exitCode } = await quickLaptop().run('robots', 'check', url, '--url', `${url}/a`, '--url', other);
    expect(stderr).toContain(`own scheme, host and port; check ${other}`);
    expect(exitCode).toBe(2);
  }
});

describe('over HTTPS', () => {
  needs('openssl');
  test('a site is read once its certificate is trusted through caFile', async () => {
    const cwd = tempDir();
    const file = '-subj /CN=site -addext subjectAltName=IP:127.0.0.1';
    await local.sh(
      `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert ${file}`,
      { cwd },
    );
    const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(cwd, name)));
    const server = createServer({ key, cert }, (_, response) => response.writeHead(200, PLAIN).end(RULES));
    const args = ['robots', 'check', `https://127.0.0.1:${await listen(server)}/robots.txt`];
    expect(await gateway().run(...args)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('not trusted') });
    const { data, exitCode } = await gateway({ caFile: join(cwd, 'cert') }).json(...args);
    expect(data).toMatchObject({ results: [{ url: '/' }, { url: '/' }], reply: { status: 200 }, warnings: [] });
    expect(exitCode).toBe(0);
  });
});
