import { expect, test } from 'vitest';
import { checked } from './support.js';

const SITEMAP = '\nSitemap: https://a.example/sitemap.xml\n';
const ALL = 'User-agent: *\n';

test.each([
  [`${ALL}Disallow: /search # 검색\nAllow: /search/help\nDisallow: /*.json$`, []],
  [`\uFEFFUser-agent: Googlebot/2.1\n\nUser-agent: MJ12bot\nDisallow:`, []],
  [`${ALL}Disallow: /*`, ['site-blocked:2', 'site-blocked:2']],
  [`${ALL}Disallow: /*\nAllow: /`, ['site-blocked:2', 'site-blocked:2']],
  [`${ALL}Disallow: /\nAllow: /`, []],
  ['User-agent: Yeti\nDisallow: /', ['site-blocked:2', 'one-engine:2']],
  ['User-agent: Yeti\nDisallow: /$', ['one-engine:2']],
  [`${ALL}Disallow: /js/\nDisallow: /*.css$`, ['asset-blocked:2', 'asset-blocked:3']],
  [`${ALL}Disallow: /js/\nAllow: /js/*.js`, []],
  [`${ALL}Disallow: /*.ico`, ['asset-blocked:2']],
  ['Sitemap: /sitemap.xml', ['relative-sitemap:1']],
  [`${ALL}Dissallow: /a\nDisallow /b`, ['misspelt-line:2', 'misspelt-line:3']],
  [`${ALL}Disallow: /a /b\nDisallow: /c\u00A0`, ['misspelt-line:2', 'misspelt-line:3']],
  ['User-agent: Googlebot, Yeti\nDisallow: /a', ['misspelt-line:1']],
  ['Disallow: /a\nUser-agent:\nNoindex: /b', ['ignored-line:1', 'ignored-line:2', 'ignored-line:3']],
  [`${ALL}Disallow: a/\nDisallow: https://a.example/b`, ['ignored-line:2', 'ignored-line:3']],
  [`${ALL}Disallow: /${'a'.repeat(17_000)}`, ['long-line:2']],
  [`${ALL}Disallow: /a\nDisallow: /admin/\nDisallow: /backup/`, ['private-path:3']],
  [`${ALL}Disallow: /비공개/`, ['private-path:2']],
])('file %# gives the warnings it should', (text, codes) => {
  expect(checked(text + SITEMAP).codes).toEqual(codes);
});

test("a Crawl-delay group inherits the next group's rules", () => {
  const { verdicts, warnings } = checked('User-agent: Googlebot\nCrawl-delay: 5\n\nUser-agent: BadBot\nDisallow: /');
  expect(verdicts).toEqual(['false:5', 'true:null']);
  expect(warnings).toContainEqual({
    code: 'shared-group',
    line: 2,
    message: expect.stringContaining('"Googlebot" inherits the rules of "BadBot", from line 5'),
  });
});

test('a file in EUC-KR or UTF-16 is read as crawlers read it, and named as the cause', () => {
  const korean = checked(Buffer.from(`${ALL}Disallow: /\xB9\xCE\xBF\xF8${SITEMAP}`, 'latin1'), [
    '/민원',
    '/%B9%CE%BF%F8',
  ]);
  expect(korean).toMatchObject({ allowed: [true, true, false, false], codes: ['not-utf8:2'] });
  const wide = checked(Buffer.from(`\uFEFF${ALL}Disallow: /${SITEMAP}`, 'utf16le'));
  expect(wide).toMatchObject({ allowed: [true, true], codes: ['not-utf8:1'] });
});

test('very long rules are not tried against one another', () => {
  const rules = Array.from({ length: 30 }, (_, index) => `Disallow: /*${'a'.repeat(16_000)}${index}.js\n`);
  expect(checked(ALL + rules.join('') + SITEMAP).codes).toEqual([]);
});

test('exactly the first 512,000 bytes count', () => {
  const file = (over: number) => `${SITEMAP}${ALL}#`.padEnd(512_000 + over - 14, '#').concat('\nDisallow: /ab');
  expect(checked(file(0), ['/a'])).toMatchObject({ allowed: [true, true], codes: [] });
  expect(checked(file(1), ['/a'])).toMatchObject({ allowed: [false, false], codes: ['too-large:5'] });
});

test('a local file checked with the URLs of several sites says that each must serve it', () => {
  expect(checked(SITEMAP, ['https://a.example/', 'https://A.example:443/', '/']).codes).toEqual([]);
  expect(checked(SITEMAP, ['https://a.example/', 'http://a.example/']).codes).toEqual(['many-sites']);
});
