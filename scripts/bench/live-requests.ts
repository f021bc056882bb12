import { FIREFOX, GOOGLEBOT, seeded } from '../../test/support/logs.js';

export interface LiveRequest {
  address: string;
  agent: string;
  /** The right verdict; none for a browser. */
  verdict: 'genuine' | 'fake' | undefined;
}

const WEBKIT = 'AppleWebKit/537.36 (KHTML, like Gecko)';
const PHONE_CRAWLER = `Mozilla/5.0 (Linux; Android 6.0.1; Nexus 5X Build/MMB29P) ${WEBKIT} Chrome/130.0.6723.69 Mobile Safari/537.36 ${GOOGLEBOT.slice(12)}`;

/** Requests of which a share claim to be Googlebot, half of them from `crawlers`. The rest are browsers'. */
export function liveRequests(count: number, claimsPercent: number, crawlers: readonly string[]): LiveRequest[] {
  const random = seeded(16);
  const pick = (items: readonly string[]): string => items[random(items.length)] as string;
  return Array.from({ length: count }, (): LiveRequest => {
    const stranger = random(10) === 0 ? `2a02:${random(9999)}::1` : `45.${random(256)}.${random(256)}.${random(256)}`;
    if (random(100) < claimsPercent) {
      const agent = pick([GOOGLEBOT, PHONE_CRAWLER, 'Googlebot-Image/1.0']);
      if (random(2) === 0) return { address: stranger, agent, verdict: 'fake' };
      return { address: pick(crawlers).replace(/\/\d+$/, ''), agent, verdict: 'genuine' };
    }
    const chrome = `Chrome/${110 + random(30)}.0.${random(7000)}.${random(200)}`;
    const agent = pick([
      FIREFOX,
      `Mozilla/5.0 (Windows NT 10.0; Win64; x64) ${WEBKIT} ${chrome} Safari/537.36`,
      `Mozilla/5.0 (Linux; Android 14; SM-S918N) ${WEBKIT} SamsungBrowser/25.0 ${chrome} Mobile Safari/537.36`,
      'Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1',
    ]);
    return { address: stranger, agent, verdict: undefined };
  });
}
