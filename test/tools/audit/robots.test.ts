import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { combined, IIS_HEADER, iis, nginxJson } from '../../support/logs.js';
import { CRAWLER, FETCHER, STRANGER } from '../verify/support.js';
import { quickLaptop } from './in-process.js';

const ROBOTS = [
  'User-agent: *',
  'Disallow: /',
  '',
  'User-agent: Googlebot',
  'Disallow: /private',
  'Allow: /private/open',
  'Disallow: /*?token=',
  'Disallow: /비공개',
];
const VISITS = [
  ...[
    '/',
    '/private/a',
    '/private/a',
    '/private/open',
    '/news?token=SECRET',
    '/news?page=2',
    encodeURI('/비공개').toLowerCase(),
  ].map((path) => ({ client: CRAWLER, path })),
  { client: CRAWLER, agent: 'Googlebot-Image/1.0', path: '/private/b' },
  { client: CRAWLER, agent: 'GoogleOther', path: '/robots.txt' },
  { client: CRAWLER, agent: 'AdsBot-Google', path: '/ads' },
  { client: FETCHER, agent: 'FeedFetcher-Google', path: '/feed' },
  { client: STRANGER, path: '/private/c' },
];

test.each([combined, nginxJson, iis])(
  '--robots lists by rule what genuine crawlers fetched, from %o',
  async (format) => {
    const gate = quickLaptop();
    const log = gate.save('access.log', [...(format === iis ? [IIS_HEADER] : []), ...VISITS.map(format)]);
    const { data, all, exitCode } = await gate.json(
      'audit',
      '--no-dns',
      '--robots',
      gate.save('robots.txt', ROBOTS),
      log,
    );
    expect(data.disallowed).toMatchObject([
      { crawler: 'Googlebot', line: 5, rule: 'Disallow: /private', requests: 2, paths: ['/private/a'] },
      { crawler: 'Googlebot-Image', line: 5, requests: 1, paths: ['/private/b'] },
      { crawler: 'Googlebot', line: 7, requests: 1, paths: ['/news'] },
      { crawler: 'Googlebot', line: 8, requests: 1 },
    ]);
    expect(data.disallowedExempt).toMatchObject([{ crawler: 'FeedFetcher-Google', line: 2, requests: 1 }]);
    expect([exitCode, all.includes('SECRET')]).toEqual([0, false]);
  },
);

test('the text and the page show the fetchers that ignore the file apart', async () => {
  const gate = quickLaptop();
  const [log, page] = [gate.save('access.log', VISITS.map(combined)), join(gate.dir, 'report.html')];
  const { stdout } = await gate.run(
    'audit',
    '--no-dns',
    '--robots',
    gate.save('robots.txt', ROBOTS),
    '--html',
    page,
    log,
  );
  for (const report of [stdout, readFileSync(page, 'utf8')]) {
    expect(report).toMatch(/5 requests that robots.txt disallows.*Disallow: \/private.*documented to ignore.*\/feed/s);
  }
});

test.each([
  ['a page in place of the file', '<!doctype html><title>Not found</title>', combined(VISITS[0]), 2, 'an HTML page'],
  ['a file in UTF-16', Buffer.from('\ufeffUser-agent: *\nDisallow: /', 'utf16le'), combined(VISITS[0]), 2, 'UTF-8'],
  ['a log with no path', ROBOTS, `{"ip":"${CRAWLER}","agent":"Googlebot"}`, 1, 'logs no path'],
])('%s gives no all-clear', async (_, robots, log, code, cause) => {
  const gate = quickLaptop();
  const { all, exitCode } = await gate.pipe(log, 'audit', '--no-dns', '--robots', gate.save('robots.txt', robots));
  expect([exitCode, all]).toEqual([code, expect.stringContaining(cause)]);
  expect(all).not.toContain('broke it');
});
