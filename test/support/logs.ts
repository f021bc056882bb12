import { closeSync, openSync, writeSync } from 'node:fs';

export const GOOGLEBOT = 'Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)';
export const YETI = 'Mozilla/5.0 (compatible; Yeti/1.1; +http://naver.me/bot)';
export const BINGBOT = 'Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)';
export const FIREFOX = 'Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0';

export interface Visit {
  client: string;
  agent?: string;
  time?: number | string;
  path?: string;
  status?: number;
  referrer?: string;
  forwarded?: string;
}

function filled(visit: Visit) {
  const date = new Date(visit.time ?? Date.now());
  return { agent: GOOGLEBOT, path: '/', status: 200, referrer: '-', ...visit, date };
}

export function combined(visit: Visit) {
  const { client, agent, date, path, status, referrer, forwarded } = filled(visit);
  const [, day, month, year, clock] = date.toUTCString().split(' ');
  const line = `${client} - - [${day}/${month}/${year}:${clock} +0000] "GET ${path} HTTP/1.1" ${status} 5120`;
  return `${line} "${referrer}" "${agent}"${forwarded === undefined ? '' : ` "${forwarded}"`}`;
}

export function nginxJson(visit: Visit) {
  const { client, agent, date, path, status, referrer, forwarded } = filled(visit);
  return JSON.stringify({
    time_iso8601: date.toISOString().replace(/\.\d+Z/, '+00:00'),
    remote_addr: client,
    request: `GET ${path} HTTP/1.1`,
    status: String(status),
    http_referer: referrer,
    http_user_agent: agent,
    http_x_forwarded_for: forwarded ?? '',
  });
}

export function caddyJson(visit: Visit) {
  const { client, agent, date, path, status, referrer, forwarded } = filled(visit);
  const headers = { 'User-Agent': [agent], Referer: [referrer], 'X-Forwarded-For': forwarded?.split(', ') };
  return JSON.stringify({
    level: 'info',
    ts: date.getTime() / 1000,
    logger: 'http.log.access',
    request: { remote_ip: client, remote_port: '41342', client_ip: client, method: 'GET', uri: path, headers },
    status,
  });
}

export const IIS_HEADER =
  '#Fields: date time cs-method cs-uri-stem cs-uri-query c-ip cs(User-Agent) cs(Referer) sc-status X-Forwarded-For';

/** A line under IIS_HEADER. */
export function iis(visit: Visit) {
  const { client, agent, date, path, status, referrer, forwarded } = filled(visit);
  const [stem, query = '-'] = path.split('?');
  const fields = [stem, query, client, agent, referrer, status, forwarded ?? '-'];
  return `${date.toISOString().slice(0, 19).replace('T', ' ')} GET ${fields.map((field) => String(field).replaceAll(' ', '+')).join(' ')}`;
}

/** Whole numbers below a limit, the same for the same seed. */
export function seeded(seed: number) {
  let state = seed;
  return (limit: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

const WEBKIT = 'AppleWebKit/537.36 (KHTML, like Gecko)';
const BROWSERS = [
  (v) => `Mozilla/5.0 (Windows NT 10.0; Win64; x64) ${WEBKIT} Chrome/${v} Safari/537.36`,
  (v) => `Mozilla/5.0 (Windows NT 10.0; Win64; x64) ${WEBKIT} Chrome/${v} Safari/537.36 Edg/${v}`,
  (v) => `Mozilla/5.0 (Linux; Android 14; SM-S918N) ${WEBKIT} SamsungBrowser/25.0 Chrome/${v} Mobile Safari/537.36`,
  (v) => `Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) ${WEBKIT} CriOS/${v} Mobile/15E148 Safari/604.1`,
  (v) => `Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) ${WEBKIT} Chrome/${v} Whale/3.26.244.21 Safari/537.36`,
  () => FIREFOX,
  () => FIREFOX.replaceAll('128', '115'),
  () => 'curl/8.5.0',
  () => 'Mozilla/5.0 (compatible; ExampleFeedReader/2.0; +https://reader.example.org/about)',
  () => 'python-requests/2.32.3',
];
const CRAWLERS = [
  GOOGLEBOT,
  GOOGLEBOT,
  `Mozilla/5.0 (Linux; Android 6.0.1; Nexus 5X Build/MMB29P) ${WEBKIT} Chrome/130.0.6723.69 Mobile Safari/537.36 ${GOOGLEBOT.slice(12)}`,
  GOOGLEBOT.toLowerCase(),
  'Googlebot-Image/1.0',
  'AdsBot-Google (+http://www.google.com/adsbot.html)',
  'Mozilla/5.0 (compatible; Google-InspectionTool/1.0;)',
];
/** Crawlers whose sources no test turns on, and one that the catalogue lacks. */
const STRANGE_CRAWLERS = [
  'Mozilla/5.0 (compatible; YandexBot/3.0; +http://yandex.com/bots)',
  'Mozilla/5.0 (compatible; Baiduspider/2.0; +http://www.baidu.com/search/spider.html)',
  'Mozilla/5.0 (compatible; AhrefsBot/7.0; +http://ahrefs.com/robot/)',
  'Mozilla/5.0 (compatible; SemrushBot/7~bl; +http://www.semrush.com/bot.html)',
  'meta-externalagent/1.1 (+https://developers.facebook.com/docs/sharing/webmasters/crawler)',
  'Mozilla/5.0 (compatible; ExampleBot/1.0; +https://crawler.example.org/bot.html)',
];
const FOLDERS = ['board/notice', 'news/press', 'static/images', 'api/v2/items', 'policy/budget', 'search', 'login'];
const SEARCHES = ['https://www.google.com/', 'https://www.google.co.kr/', 'https://www.google.com/search?q=tax+return'];
const STATUSES = [...Array(30).fill(200), 301, 304, 304, 304, 404, 404, 403, 429, 503];

interface Traffic {
  bytes: number;
  /** Addresses of real crawlers. */
  genuine: string[];
  /** Other operators' crawlers, which make a third of the claims. */
  others?: { agent: string; genuine: string[] }[];
  claimPercent?: number;
  format?: typeof combined;
}

/**
 * Writes a week of traffic, with the proportions of a real site's log: short visits, referrers from Google, and times
 * that are a little out of order. Gives the addresses of the impostors that it used.
 */
export function generateLog(
  file: string,
  { bytes, genuine, others = [], claimPercent = 13, format = combined }: Traffic,
) {
  const random = seeded(7);
  const pick = <T>(items: T[]) => items[random(items.length)];
  /** The first few come up most often. */
  const favourite = (limit: number) => random(1 + random(1 + random(limit)));
  const stranger = () =>
    random(10) === 0
      ? `2a02:${(4096 + random(4096)).toString(16)}::${(1 + random(65535)).toString(16)}`
      : `${pick([45, 58, 91, 121, 175, 185, 211])}.${random(256)}.${random(256)}.${random(256)}`;
  const impostors = Array.from({ length: 5000 }, stranger);
  const used = new Set<string>();
  const crawler = () => {
    const turn = random(10);
    if (turn < 3) {
      const index = random(STRANGE_CRAWLERS.length);
      return { client: `5.${index}.${random(2)}.${random(256)}`, agent: STRANGE_CRAWLERS[index] };
    }
    const claimed = others.length > 0 && turn < 5 ? pick(others) : { agent: pick(CRAWLERS), genuine };
    if (random(10) > 0) return { client: pick(claimed.genuine), agent: claimed.agent };
    const client = impostors[favourite(impostors.length)];
    used.add(client);
    return { client, agent: claimed.agent };
  };
  const browser = () => ({
    client: stranger(),
    agent: pick(BROWSERS)(`${135 - favourite(25)}.0.${favourite(40) * 171}.0`),
  });
  const page = () => `/${pick(FOLDERS)}/${favourite(90_000)}.html${random(8) === 0 ? `?page=${random(40)}` : ''}`;

  const week = 7 * 86_400_000;
  const start = Date.now() - week;
  const fd = openSync(file, 'w');
  if (format === iis) writeSync(fd, `${IIS_HEADER}\n`);
  let visitor = browser();
  for (let written = 0; written < bytes; ) {
    const lines = Array.from({ length: 200 }, () => {
      const visit = { time: start + (written / bytes) * week - random(60_000), path: page(), status: pick(STATUSES) };
      if (random(100) < claimPercent) return format({ ...visit, ...crawler() });
      if (random(5) === 0) visitor = browser();
      const turn = random(100);
      const referrer = turn < 7 ? pick(SEARCHES) : turn < 68 ? `https://www.example.go.kr${page()}` : '-';
      return format({ ...visit, ...visitor, referrer });
    });
    written += writeSync(fd, `${lines.join('\n')}\n`);
  }
  closeSync(fd);
  return used;
}
