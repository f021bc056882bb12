import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** `count` /27s from `a.b.0.0`, one in each /24, and as many /64s with gaps between them, so that none merge. */
export function block(network: string, group: string, count = 40) {
  const indexes = Array.from({ length: count }, (_, index) => index);
  return [
    ...indexes.map((index) => `${network}.${index}.0/27`),
    ...indexes.map((index) => `2001:4860:${group}:${(index * 2 + 2).toString(16)}::/64`),
  ];
}

/** Made-up ranges for Google's five files. */
export const SAMPLE = {
  'common-crawlers': block('66.249', '4801'),
  'special-crawlers': block('108.177', '4802'),
  'user-triggered-fetchers': block('107.178', '4803'),
  'user-triggered-fetchers-google': block('142.250', '4804'),
  'user-triggered-agents': block('74.125', '4805', 4),
};

/** A made-up common-crawlers whose /27s touch, as Google's do: 150 that merge into 100, and 40 IPv6 prefixes. */
export const TOUCHING = [
  ...Array.from({ length: 150 }, (_, index) => `66.249.${64 + Math.floor(index / 3)}.${(index % 3) * 32}/27`),
  ...SAMPLE['common-crawlers'].filter((prefix) => prefix.includes(':')),
];

/** A file in Google's schema. */
export function feedText(prefixes: string[], created: string | null = new Date().toISOString()) {
  return JSON.stringify({
    creationTime: created?.replace('Z', '000'),
    prefixes: prefixes.map((prefix) => (prefix.includes(':') ? { ipv6Prefix: prefix } : { ipv4Prefix: prefix })),
  });
}

/** Writes `<source>.json` files: a list is wrapped in the schema, and anything else is written as it is. */
export function writeFeeds(dir: string, feeds: Record<string, string[] | string | Uint8Array>, created?: string) {
  mkdirSync(dir, { recursive: true });
  for (const [name, feed] of Object.entries(feeds)) {
    writeFileSync(join(dir, `${name}.json`), Array.isArray(feed) ? feedText(feed, created) : feed);
  }
}
