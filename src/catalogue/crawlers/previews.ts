import { agents, DOCUMENTED, type Entries, IGNORES, IN_USE, OBEYS } from './entry.js';

/** Fetchers of the links that people share, and of feeds. */
export const PREVIEWS: Entries = {
  pinterest: {
    operator: 'Pinterest',
    basis: `${DOCUMENTED} It allows that a real request may fail the check.`,
    agents: agents('Pinterestbot, Pinterest/0.2', OBEYS),
    dnsMasks: ['*.pinterest.com', '*.pinterestcrawler.com'],
  },
  twitterbot: {
    operator: 'X',
    basis: "A page of the operator's that is gone since 2025.",
    agents: agents('Twitterbot', OBEYS),
    control: 'users',
    dnsMasks: ['r-*.twttr.com'],
  },
  discord: {
    operator: 'Discord',
    basis: `${DOCUMENTED} The file does not say which service fetches previews.`,
    agents: ['Discordbot'],
    url: 'https://cdn.discordapp.com/ipranges/discord.json',
    control: 'users',
  },
  telegram: {
    operator: 'Telegram',
    basis: `${IN_USE} The file is Telegram's whole network.`,
    agents: ['TelegramBot'],
    url: 'https://core.telegram.org/resources/cidr.txt',
    control: 'users',
  },
  iframely: {
    operator: 'Iframely',
    basis: `${DOCUMENTED} Others run its software under the same name.`,
    agents: agents('Iframely', IGNORES),
    url: ['https://iframely.com/ips-v4', 'https://iframely.com/ips-v6'],
    control: 'users',
    dnsMasks: ['*.iframely.com'],
  },
  'yahoo-mail': {
    operator: 'Yahoo',
    basis: `${IN_USE} The file is Yahoo's whole network.`,
    agents: ['YahooMailProxy'],
    url: 'https://geoip.yahoo.net/georeport.csv',
    format: 'geofeed',
    control: 'users',
    widestIpv4: 14,
    widestIpv6: 29,
  },
  buffer: {
    operator: 'Buffer',
    agents: ['BufferLinkPreviewBot'],
    url: 'https://scraper.buffer.com/about/bots/link-preview-bot.json',
    select: '$.ipAddresses[*]',
    control: 'users',
  },
  rssapi: { operator: 'RSS API', agents: ['RSSAPI'], url: 'https://rssapi.net/ips.txt', control: 'users' },
  linkedin: { operator: 'LinkedIn', agents: ['LinkedInBot'] },
};
