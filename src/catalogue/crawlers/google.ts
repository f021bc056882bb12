import type { SourceSettings } from '../../sources/schema.js';
import { AI, agents, DOCUMENTED, type Entries, IGNORES, OBEYS, PARTIAL } from './entry.js';

function file(name: string, settings: SourceSettings): Entries {
  return {
    [name]: {
      enabled: true,
      operator: 'Google',
      basis: DOCUMENTED,
      url: `https://developers.google.com/static/crawling/ipranges/${name}.json`,
      proof: 'complete',
      staleAfterDays: 21,
      // Anyone can rent a neighbouring address there.
      guard: { watched: ['34.0.0.0/7'] },
      ...settings,
    },
  };
}

/** Google does not say which of its two files each fetcher uses. */
const FETCHERS = [
  ...agents(
    `FeedFetcher-Google, Google-CWS, Google-GeminiNotebook, Google-NotebookLM, Google-Pinpoint, Google-Read-Aloud,
    Google-Site-Verification, google-speakr, GoogleProducer`,
    IGNORES,
  ),
  // The phone itself may send this one.
  ...agents('GoogleMessages', IGNORES, PARTIAL),
];

export const GOOGLE: Entries = {
  ...file('common-crawlers', {
    dnsMasks: ['crawl-*.googlebot.com', 'geo-crawl-*.geo.googlebot.com'],
    agents: [
      ...agents('Googlebot, GoogleOther', OBEYS),
      ...agents('Googlebot-Image, Googlebot-Video, Googlebot-News, Google-InspectionTool, Google-CloudVertexBot', {
        ...OBEYS,
        fallback: 'Googlebot',
      }),
      ...agents('Google-Extended', OBEYS, AI),
      ...agents('GoogleOther-Image, GoogleOther-Video', OBEYS, { fallback: 'GoogleOther' }),
    ],
  }),
  ...file('special-crawlers', {
    dnsMasks: ['rate-limited-proxy-*.google.com'],
    agents: [
      ...agents('AdsBot-Google, AdsBot-Google-Mobile, APIs-Google, Mediapartners-Google', { robots: 'own-group' }),
      ...agents('Google-Safety, Storebot-Google', IGNORES),
    ],
  }),
  ...file('user-triggered-fetchers', {
    control: 'customers',
    dnsMasks: ['*.gae.googleusercontent.com'],
    agents: FETCHERS,
    // This file lives among the rented addresses anyway.
    guard: {},
  }),
  ...file('user-triggered-fetchers-google', {
    control: 'users',
    dnsMasks: ['google-proxy-*.google.com'],
    agents: FETCHERS,
  }),
  ...file('user-triggered-agents', { control: 'users', agents: agents('Google-Agent', IGNORES) }),
  goog: {
    operator: 'Google',
    basis: `${DOCUMENTED} It is every Google address, cloud customers' included, and only notes whose network a fake is in.`,
    url: 'https://www.gstatic.com/ipranges/goog.json',
    control: 'customers',
    listable: false,
    widestIpv4: 8,
    widestIpv6: 20,
    staleAfterDays: 21,
    // It admits no one, so only a change in bulk is worth a person's time.
    guard: { maxRemovedPercent: 20, widestNewIpv4: 8, widestNewIpv6: 20, holdNewNetworks: false },
  },
};
