import { expect, test } from 'vitest';
import { claimOf } from '../../../src/verdict/claim.js';
import { FIREFOX, GOOGLEBOT, YETI } from '../../support/logs.js';

test.each([
  [GOOGLEBOT, 'Googlebot'],
  [GOOGLEBOT.toUpperCase(), 'Googlebot'],
  [
    'Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; Googlebot/2.1) Chrome/130.0 Safari/537.36',
    'Googlebot',
  ],
  ['Mozilla/5.0 (KHTML, like Gecko, Googlebot/2.1)', 'Googlebot'],
  [
    'Mozilla/5.0 (iPhone; CPU iPhone OS 14_7_1 like Mac OS X) (compatible; AdsBot-Google-Mobile)',
    'AdsBot-Google-Mobile',
  ],
  ['Mozilla/5.0 (compatible; Google-InspectionTool/1.0;)', 'Google-InspectionTool'],
  ['Googlebot-Image/1.0', 'Googlebot-Image'],
  ['SAMSUNG-SGH-E250/1.0 (compatible; Googlebot-Mobile/2.1; +http://www.google.com/bot.html)', 'Googlebot'],
  ['Feedfetcher-Google; (+http://www.google.com/feedfetcher.html)', 'FeedFetcher-Google'],
  [YETI, 'Yeti'],
  ['Mozilla/5.0 (compatible Googlebot)', 'Googlebot'],
  ['Mozilla/5.0 Mobile Safari Googlebot/2.1', 'Googlebot'],
  ['Acme/1.0 (like bingbot) Googlebot/2.1', 'Googlebot'],
  ['Mozilla/5.0 (compatible; MSIE or Firefox mutant; not on Windows server;) Daumoa/4.0', 'Daumoa'],
  ['Mozilla/5.0 (compatible; adidxbot/2.0; +http://www.bing.com/bingbot.htm)', 'adidxbot'],
  ['Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; GPTBot/1.2; +https://openai.com/gptbot', 'GPTBot'],
  ['Mozilla/5.0 (compatible; Claude-User/1.0; +Claude-User@anthropic.com)', 'Claude-User'],
  ['TelegramBot (like TwitterBot)', 'TelegramBot'],
  ['Mozilla/5.0 (compatible;PetalBot;+https://webmaster.petalsearch.com/site/petalbot)', 'PetalBot'],
  ['Pinterest/0.2 (+https://www.pinterest.com/bot.html)', 'Pinterest/0.2'],
  ['Sogou web spider/4.0(+http://www.sogou.com/docs/help/webmasters.htm#07)', 'Sogou web spider'],
  ['facebookexternalhit/1.1 (+http://www.facebook.com/externalhit_uatext.php)', 'facebookexternalhit'],
  ['facebookexternalhit/1.1 (compatible; Blueno/1.0; +http://naver.me/scrap)', 'Blueno'],
  ['Pingdom.com_bot_version_1.4_(http://www.pingdom.com/)', 'Pingdom.com_bot'],
  ['Mozilla/5.0+(compatible; UptimeRobot/2.0; http://www.uptimerobot.com/)', 'UptimeRobot'],
])('%s claims %s', (header, token) => {
  expect(claimOf(header)?.token).toBe(token);
});

test.each([
  FIREFOX,
  'Mozilla/5.0 (Macintosh) Version/9.0.1 Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0',
  'Mozilla/5.0 (iPhone) Mobile/15E148 [Pinterest/iOS]',
  'Mozilla/5.0 (Linux; Android 9; CUBOT X19) YandexSearch/7.45 YandexSearchBrowser/7.45',
  'Mozilla/5.0 Safari/537.36 Flyriverbot/1.1',
  'facebookexternalhit/1.1;line-poker/1.0',
  'DataproviderXcom/1.0',
  'Feedly/1.0 (+http://www.feedly.com/fetcher.html; 5 subscribers; like FeedFetcher-Google)',
  'SiteCheck/2 (like TwitterBot and Googlebot)',
  'Googlebot-like/1.0',
  'Googlebot-Image-like/1.0',
  'Acme/4.0 (Following Mediapartners-Google)',
  'Acme/4.0 (based on Googlebot/2.1)',
  'Acme/4.0 (obeys the rules for Googlebot)',
  'Acme/4.0 (like "Googlebot/2.1")',
  'Acme/4.0 (Googlebot/2.1 compatible)',
  'Acme/4.0 (Googlebot emulator)',
  'Claude-User (claude-code/2.0.0)',
  'Mozilla/5.0 (compatible; Acme/1.0; not Googlebot)',
  'Acme/1.0 (+https://acme.test/googlebot)',
  'Acme/1.0 (googlebot@acme.test)',
  'NotGooglebot/1.0',
  'Mozilla/5.0 (Linux; Android 9; Yeti Pro) Chrome/130.0',
  'Mozilla/5.0 (iPhone) GSA/330.0 Google/1.0',
])('%s claims nothing', (header) => {
  expect(claimOf(header)).toBeUndefined();
});
