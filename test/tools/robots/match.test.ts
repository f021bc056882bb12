import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { check, ENGINES } from '../../../src/tools/robots/check.js';
import { compile } from '../../../src/tools/robots/match.js';
import { parseRobots } from '../../../src/tools/robots/parse.js';
import { textReport } from '../../../src/tools/robots/report.js';
import { rulesFor } from '../../../src/tools/robots/rules.js';
import { parseUrl } from '../../../src/tools/robots/url.js';
import { DATA } from '../../support/machine.js';
import { needs } from '../../support/needs.js';
import { checked } from './support.js';

describe("Google's conformance cases", () => {
  needs('data');
  test('all 291 pass', () => {
    const cases = JSON.parse(readFileSync(join(DATA, 'robots/cases.json'), 'utf8'));
    const failed = cases.filter(({ robots, robotsBase64, agent, url, allowed }) => {
      const bytes = robotsBase64 ? Buffer.from(robotsBase64, 'base64') : Buffer.from(robots);
      const { match } = rulesFor(parseRobots(bytes), [agent, '*'], 'google');
      return (match(url.replace(/^http:\/\/[^/]*/, '') || '/')?.allow ?? true) !== allowed;
    });
    expect(cases).toHaveLength(291);
    expect(failed).toEqual([]);
  });
});

test('with * disallowed and Yeti allowed, Yeti is admitted, Googlebot is blocked, and there is a warning', () => {
  const { verdicts, codes } = checked('User-agent: *\nDisallow: /\nUser-agent: Yeti\nAllow: /\n');
  expect(verdicts).toEqual(['false:2', 'true:4']);
  expect(codes).toEqual(['no-sitemap', 'site-blocked:2', 'one-engine:2']);
});

test.each(ENGINES)('Disallow: / with Allow: /$ admits %s to the root alone', (agent) => {
  const { verdicts, codes } = checked('User-agent: *\nDisallow: /\nAllow: /$\n', ['/', '/a', '/?q', '/?'], [agent]);
  expect(verdicts).toEqual(['true:3', 'false:2', 'false:2', 'false:2']);
  expect(codes).not.toContain('site-blocked:2');
});

test("Yeti's /private*/ blocks the private folders alone", () => {
  const urls = ['/private-image/a', '/private-video/a', '/public/a'];
  const { verdicts } = checked('User-agent: Yeti\nDisallow: /private*/\n', urls, ['Yeti']);
  expect(verdicts).toEqual(['false:2', 'false:2', 'true:null']);
});

test.each(['User-agent:', 'User-agent: 360Spider', 'User-agent: 네이버', 'User-agent: *bot', 'useragent: BadBot'])(
  'the rules after "%s" stay out of the group before it',
  (line) => {
    const { verdicts } = checked(`User-agent: *\nDisallow: /a\n${line}\nDisallow: /\n`, ['/a', '/b']);
    expect(verdicts).toEqual(['false:2', 'false:2', 'true:null', 'true:null']);
  },
);

test.each([
  ['AdsBot-Google', '', 'true:null'],
  ['AdsBot-Google', 'User-agent: adsbot-google\nDisallow: /', 'false:4'],
  ['Googlebot-Image', '', 'false:2'],
  ['Googlebot-Image', 'User-agent: Googlebot\nAllow: /', 'true:4'],
  ['Googlebot-Image', 'User-agent: Googlebot\nAllow: /\nUser-agent: Googlebot-Image\nDisallow: /', 'false:6'],
  ['Googlebot', 'User-agent: Googlebot-Image\nAllow: /', 'false:2'],
  ['Googlebot', 'User-agent: Googlebot', 'true:null'],
  ['Google-Read-Aloud', 'User-agent: Google-Read-Aloud\nDisallow: /', 'true:null'],
  ['Applebot', '', 'false:2'],
  ['Applebot', 'User-agent: Googlebot\nAllow: /', 'true:4'],
  ['Applebot', 'User-agent: Googlebot\nAllow: /\nUser-agent: Applebot\nDisallow: /', 'false:6'],
  ['Storebot-Google', 'User-agent: Storebot-Google\nDisallow: /', 'true:null'],
  ['MJ12bot', 'User-agent: MJ12bot\nAllow: /', 'true:4'],
])('%s, after a * group that disallows everything and %j, gives %s', (agent, more, verdict) => {
  expect(checked(`User-agent: *\nDisallow: /\n${more}`, ['/'], [agent]).verdicts).toEqual([verdict]);
});

// The last byte of 고 is A0, which is a space in Latin-1.
const SPELLINGS = ['/공고', encodeURI('/공고'), encodeURI('/공고').toLowerCase()];
test.each(SPELLINGS)('the rule %s matches a Korean path however that is typed', (pattern) => {
  const urls = [...SPELLINGS, 'https://예시.한국/공고#top', '/공곡'];
  const { allowed } = checked(`User-agent: *\nDisallow: ${pattern}\n`, urls);
  expect(allowed).toEqual([...Array(8).fill(false), true, true]);
});

test.each([
  ['Disalow: /a', '/a', [false, true]],
  ['Disallow /a', '/a', [false, true]],
  ['Disallow: /\nAllow: /d/index.html', '/d/', [true, false]],
  ['Disallow: /%7Ea', '/~a', [true, false]],
  ['Disallow: /a%2Fb', '/a/b', [true, true]],
  ['Disallow: /a%2A', '/a*', [true, false]],
  ['Disallow: /a$b', '/a$b', [false, false]],
  ['Disallow: /', '/robots.txt', [false, true]],
])('Googlebot bends the RFC and Yeti is assumed not to: %j for %s', (rules, url, expected) => {
  const { allowed, agents } = checked(`User-agent: *\n${rules}`, [url]);
  expect(allowed).toEqual(expected);
  expect(agents.map((agent) => agent.assumed)).toEqual([null, expect.stringContaining('RFC 9309')]);
});

test('stars cannot make a search backtrack', () => {
  const rules = Array.from({ length: 50 }, (_, index) => `Disallow: /${'*a'.repeat(4000 + index)}*b\n`).join('');
  const path = `/${'a'.repeat(8000)}`;
  const { verdicts } = checked(`User-agent: *\n${rules}`, [path, `${path}b`], ['Googlebot']);
  expect(verdicts).toEqual(['true:null', 'false:51']);
});

const FUZZ = { seed: Number(process.env.FUZZ_SEED ?? 9309), numRuns: Number(process.env.FUZZ_RUNS ?? 500) };
const made = (pieces: string[], maxLength: number) =>
  fc.string({ unit: fc.constantFrom(...pieces), maxLength, size: 'max' });

test('the trie picks the rule that trying each as a regular expression picks', () => {
  const rule = fc.record({ pattern: made([...'/ab**$'], 6), allow: fc.boolean() });
  const property = fc.property(fc.array(rule, { maxLength: 12 }), fc.array(made([...'/ab$*'], 8)), (list, paths) => {
    const rules = list.map((entry, line) => ({ ...entry, line }));
    const ranked = rules.toSorted((a, b) => b.pattern.length - a.pattern.length || +b.allow - +a.allow);
    const regex = (pattern: string) => new RegExp(`^${pattern.replace(/\$(?!$)/g, '[$]').replaceAll('*', '.*')}`);
    const match = compile(rules);
    for (const path of paths) expect(match(path)).toBe(ranked.find(({ pattern }) => regex(pattern).test(path)));
  });
  fc.assert(property, FUZZ);
});

test('a URL gives the origin and path that a browser would request', () => {
  const origin = fc.constantFrom('https://a.example', 'HTTP://A.example:80', 'http://a.example:81', 'http://1.0x2');
  const property = fc.property(origin, made([...'a//..?=:@;~+ \\민'], 6), (start, rest) => {
    const text = `${start}/${rest}`;
    const { origin, href } = new URL(text);
    expect(parseUrl(text)).toEqual({ text, origin, path: href.slice(origin.length) });
  });
  fc.assert(property, FUZZ);
});

test('any bytes give a report whose lines are in the file, and line endings do not change it', () => {
  const words = ['\nUser-agent: ', '\nDisallow: /', '\nAllow: ', '\nSitemap:', '\nCrawl-delay 1', 'Yeti', 'Googlebot'];
  const noise = [...'*$/:#% \t\n\0\x1B\xA0\xEF\xBB\xBF\xFF', '%E3', '.js', '/index.html', '\xEA\xB3\xA0'];
  const property = fc.property(made([...words, ...words, '*', '*', ...noise], 40), (text) => {
    const read = (ending: string) => checked(Buffer.from(text.replaceAll('\n', ending), 'latin1'), ['/', '/a.js']);
    const { results, warnings } = read('\n');
    for (const { line, allowed } of results.filter((result) => result.line)) {
      expect(text.split('\n')[line - 1]).toMatch(allowed ? /^Allow/ : /^Disallow/);
    }
    for (const { line, message } of warnings) {
      expect(line ?? 0).toBeLessThanOrEqual(text.split('\n').length);
      expect(message).not.toMatch(/\p{Cc}/u);
    }
    for (const ending of ['\r\n', '\r']) expect(read(ending)).toEqual(read('\n'));
    expect([...textReport(check(Buffer.from(text, 'latin1'), ENGINES, []))].join()).not.toContain('undefined');
  });
  fc.assert(property, FUZZ);
});
