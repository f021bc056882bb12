import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UsageError } from '../../src/errors.js';
import { generate } from '../../src/robots/generate.js';
import { checked } from './support.js';

const sitemap = ['https://a.example/사이트맵.xml'];
const PATHS = ['/', '/민원 안내/1', '/a.pdf', '/b'];

test.each([
  [{}, { Googlebot: PATHS, Yeti: PATHS, 'AdsBot-Google': PATHS }, []],
  [{ only: ['googlebot', 'Yeti'] }, { Googlebot: PATHS, Yeti: PATHS, bingbot: [], 'AdsBot-Google': [] }, []],
  [{ only: ['AdsBot-Google', 'Googlebot', 'Yeti'] }, { 'AdsBot-Google': PATHS, 'AdsBot-Google-Mobile': [] }, []],
  [{ rootOnly: true }, { Googlebot: ['/'], Yeti: ['/'], 'AdsBot-Google': ['/'] }, ['asset-blocked:6']],
  [{ disallow: ['/민원 안내/', '/*.pdf$'] }, { Yeti: ['/', '/b'], 'AdsBot-Google': ['/', '/b'] }, []],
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
  { sitemap: ['https://a.example/\nDisallow: /'] },
  { sitemap: ['/sitemap.xml'] },
  { sitemap: ['https://me:s3cret@a.example/sitemap.xml'] },
])('wish %# is refused', (options) => {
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
