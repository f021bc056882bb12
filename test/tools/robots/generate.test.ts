import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UsageError } from '../../../src/base/errors.js';
import { generate } from '../../../src/tools/robots/generate.js';
import { checked, robots } from './support.js';

const sitemap = ['https://a.example/사이트맵.xml'];
const PATHS = ['/', '/민원 안내/1', '/a.pdf', '/b'];

test.each([
  [{}, { Googlebot: PATHS, Yeti: PATHS, 'AdsBot-Google': PATHS }, []],
  [{ only: ['googlebot', 'Yeti'] }, { Googlebot: PATHS, Yeti: PATHS, bingbot: [], 'AdsBot-Google': [] }, []],
  [{ only: ['AdsBot-Google', 'Googlebot', 'Yeti'] }, { 'AdsBot-Google': PATHS, 'AdsBot-Google-Mobile': [] }, []],
  [{ rootOnly: true }, { Googlebot: ['/'], Yeti: ['/'], 'AdsBot-Google': ['/'] }, ['asset-blocked:6']],
  [{ disallow: ['/민원 안내/', '/*.pdf$'] }, { Yeti: ['/', '/b'], 'AdsBot-Google': ['/', '/b'] }, []],
  [{ only: ['Googlebot', 'Yeti'] }, { 'Googlebot-Image': PATHS, Applebot: [] }, []],
  [
    { blockAi: true },
    { GPTBot: [], 'Google-Extended': [], CCBot: [], Googlebot: PATHS, Yeti: PATHS, bingbot: PATHS, Applebot: PATHS },
    [],
  ],
  [{ blockAi: true }, { 'Applebot-Extended': [], Bytespider: [], 'meta-externalagent': [], Amazonbot: [] }, []],
  [{ only: ['Googlebot', 'Yeti', 'Yandex'] }, { YandexBot: PATHS, bingbot: [] }, []],
  [
    { blockAi: true, own: [{ agent: 'oai-searchbot', disallow: ['/b'] }] },
    { GPTBot: [], 'OAI-SearchBot': PATHS.slice(0, 3) },
    [],
  ],
  [
    { disallow: ['/민원'], own: [{ agent: 'Googlebot', disallow: ['/b'] }] },
    { Googlebot: ['/', '/a.pdf'], Yeti: ['/', '/a.pdf', '/b'], Applebot: ['/', '/a.pdf', '/b'] },
    [],
  ],
  [
    { only: ['Googlebot', 'Yeti'], own: [{ agent: 'Yeti', disallow: ['/b'] }] },
    { Googlebot: PATHS, Yeti: PATHS.slice(0, 3), bingbot: [] },
    [],
  ],
])('%j has the intended result', (options, expected, codes) => {
  const text = generate({ ...options, sitemap });
  for (const [agent, paths] of Object.entries(expected)) {
    const { allowed } = checked(text, PATHS, [agent]);
    expect(PATHS.filter((_, index) => allowed[index])).toEqual(paths);
  }
  expect(checked(text).codes).toEqual(codes);
  expect(text).toContain(`\nSitemap: ${encodeURI(sitemap[0])}\n`);
});

test.each([
  { disallow: ['/a\nAllow: /'] },
  { disallow: ['/a\rAllow: /'] },
  { disallow: ['/#a'] },
  { disallow: ['/a/..'] },
  { disallow: [''] },
  { disallow: [`/${'a'.repeat(17_000)}`] },
  { disallow: ['/a'], rootOnly: true },
  { only: ['Yeti\nDisallow: /'] },
  { only: ['Yeti\n'] },
  { only: ['*'] },
  { own: [{ agent: 'Yeti', disallow: [] }] },
  { own: [{ agent: 'Yeti\nAllow: /', disallow: ['/a'] }] },
  { only: ['Googlebot'], own: [{ agent: 'Yeti', disallow: ['/a'] }] },
  { sitemap: ['https://a.example/\nDisallow: /'] },
  { sitemap: ['/sitemap.xml'] },
  { sitemap: ['https://me:s3cret@a.example/sitemap.xml'] },
])('option set %# is refused', (options) => {
  expect(() => generate(options)).toThrow(UsageError);
});

test('no argument adds a line or a comment, and a disallowed path is disallowed', () => {
  const unit = fc.constantFrom(...'ab/?#%: "\\\r\n\0\x85\u2028민', 'Allow:', '%0A');
  const property = fc.property(fc.string({ unit, maxLength: 5 }), (tail) => {
    let text: string;
    try {
      text = generate({ only: ['Yeti'], disallow: [`/x${tail}`], sitemap: [`https://a.example/${tail}`] });
    } catch (error) {
      expect(error).toBeInstanceOf(UsageError);
      return fc.pre(false);
    }
    expect(text).toMatch(
      /^User-agent: Yeti\nDisallow: [!"$-~]+\n\n(User-agent: .+\n)+Disallow: \/\n\nSitemap: [!"$-~]+\n$/,
    );
    expect(checked(text, [`/x${tail}`, '/'], ['Yeti']).allowed).toEqual([false, true]);
  });
  fc.assert(property, { seed: 9309, numRuns: 300 });
});

test('Yeti alone is kept out of /private*/', async () => {
  const { stdout } = await robots(['generate', '--agent', 'Yeti', '--disallow', '/private*/']);
  expect(stdout).toBe('User-agent: Yeti\nDisallow: /private*/\n\nUser-agent: *\nAllow: /');
});

test('a --disallow is for everyone before any --agent, and then for the agents just before it', async () => {
  const flags =
    '--disallow /all --agent Yeti --agent Daum --disallow /a --agent bingbot --disallow /b --block-ai --json';
  const { robots: text, warnings } = JSON.parse((await robots(['generate', ...flags.split(' ')])).stdout);
  const blocked = (agent) => ['/all', '/a', '/b'].filter((path) => !checked(text, [path], [agent]).allowed[0]).join();
  expect(['Googlebot', 'Yeti', 'Daum', 'bingbot'].map(blocked)).toEqual(['/all', '/all,/a', '/all,/a', '/all,/b']);
  expect(warnings[0]).toMatchObject({ code: 'ignores-robots', message: expect.stringContaining('ChatGPT-User') });
});
