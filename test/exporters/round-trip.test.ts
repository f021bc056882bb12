import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import ipaddr from 'ipaddr.js';
import { describe, expect, test } from 'vitest';
import { EXPORTERS } from '../../src/exporters/registry.js';
import { gateway } from '../support/gateway.js';
import { LATEST } from '../support/machine.js';
import { needs } from '../support/needs.js';
import { filesIn, parsed } from './support.js';

/** The verdict exporters allow nobody, and real servers read their files in other tests. */
const TYPES = [...EXPORTERS.keys()].filter((type) => !type.endsWith('-verdict'));
const SOURCES = ['common-crawlers', 'special-crawlers'];

const named = (files, pattern) => Object.keys(files).flatMap((name) => (pattern.test(name) ? [files[name]] : []));
const scan = (files, name, line) =>
  named(files, name).flatMap((text) => [...text.matchAll(line)].map(([, cidr]) => cidr));
const published = ({ prefixes }) => prefixes.map((entry) => entry.ipv4Prefix ?? entry.ipv6Prefix);

/** Each exporter's files read back: one list of prefixes for every form in which it writes them. */
const READERS = {
  json: ({ 'ranges.json': { lists } }) => [[...lists.google_crawlers.ipv4, ...lists.google_crawlers.ipv6]],
  nftables: (files) => [scan(files, /\.nft$/, /^\t(\S+\/\d+),?$/gm)],
  ipset: (files) => [scan(files, /\.ipset$/, /^add \S+ (\S+)/gm)],
  mirror: (files) => [SOURCES.flatMap((source) => published(files[`${source}.json`]))],
  text: (files) => [scan(files, /./, /(.*)\n/g)],
  nginx: (files) => [scan(files, /geo/, /^ +(\S+) 1;$/gm), scan(files, /allow/, /^allow (\S+);$/gm)],
  apache: (files) => [scan(files, /./, /^ +Require ip (.+)$/gm)],
  firewalld: (files) => [scan(files, /\.xml$/, /<entry>(.*?)<\/entry>/g)],
  terraform: (files) => [Object.values(files['crawlgate.auto.tfvars.json']).flat()],
  'aws-wafv2': (files) => [/create/, /update/].map((call) => named(files, call).flatMap((body) => body.Addresses)),
  cloudflare: (files) => [files['google_crawlers.items.json'].map(({ ip }) => ip)],
  'cloud-armor': (files) => [
    files['priorities.json'].used.flatMap((priority) => files[`rule-${priority}.json`].match.config.srcIpRanges),
  ],
  'azure-app-gateway': (files) => [
    files['app-gateway-rules.json'].flatMap((rule) => rule.matchConditions[0].matchValues),
  ],
  'azure-front-door': (files) => [
    files['front-door-rules.json'].rules.flatMap((rule) => rule.matchConditions[0].matchValue),
  ],
  'ncloud-acg': (files) => [
    files['acg.auto.tfvars.json'].crawlgate_acg_rules.flat().map((rule) => rule.ip_block),
    files['acg.json'].groups
      .flatMap((name) => [...new URLSearchParams(files[name])])
      .flatMap(([key, value]) => (key.endsWith('.ipBlock') ? [value] : [])),
  ],
};

/** The addresses that some prefixes cover, worked out with none of the product's code. */
function coverage(cidrs) {
  const spans = cidrs.map((cidr) => {
    const [address, length] = ipaddr.parseCIDR(cidr);
    const bytes = Buffer.from(address.toByteArray());
    const first = BigInt(`0x${bytes.toString('hex')}`);
    return [first, first + (1n << BigInt(bytes.length * 8 - length))];
  });
  const joined = [];
  for (const [first, end] of spans.sort(([a], [b]) => Number(a - b))) {
    const open = joined.at(-1);
    if (!open || first > open[1]) joined.push([first, end]);
    else if (end > open[1]) open[1] = end;
  }
  return joined;
}

/** Every exporter's files after a first sync of these two feeds. */
async function exportAll(feeds, created?) {
  const gate = gateway({ exporters: TYPES.map((type) => ({ type, lists: ['google_crawlers'] })) });
  gate.publish(Object.fromEntries(SOURCES.map((source, index) => [source, feeds[index]])), created);
  const { exitCode, all } = await gate.run('sync');
  expect(exitCode, all).toBe(0);
  return Object.fromEntries(TYPES.map((type) => [type, filesIn(join(gate.stateDir, 'out', type))]));
}

async function checkRoundTrip(feeds) {
  const output = await exportAll(feeds);
  for (const [type, files] of Object.entries(output)) {
    const wanted = feeds
      .flat()
      .filter((cidr) => !['ncloud-acg', 'azure-app-gateway'].includes(type) || !cidr.includes(':'));
    for (const form of READERS[type](parsed(files))) expect(coverage(form), type).toEqual(coverage(wanted));
  }
  const reordered = feeds.map((feed) => [...feed.toReversed(), feed[0]]);
  const again = await exportAll(reordered, '2025-01-01T00:00:00.000Z');
  // These depend on the download's date, and not on the ranges alone.
  for (const files of [output, again]) {
    delete files.mirror;
    delete files.json['status.json'];
  }
  expect(again).toEqual(output);
}

test('every built-in exporter has a reader here', () => {
  expect(Object.keys(READERS)).toEqual(TYPES);
});

describe("with Google's real files", () => {
  needs('data');

  test('every exporter gives back exactly the addresses that went in, and the same bytes each time', async () => {
    await checkRoundTrip(
      SOURCES.map((source) => published(JSON.parse(readFileSync(join(LATEST, `${source}.json`), 'utf8')))),
    );
  });
});

test('every exporter works with no options, and takes customers of Google into no allow rule', async () => {
  const gate = gateway({ exporters: TYPES.map((type) => ({ type })) });
  expect((await gate.run('sync')).exitCode).toBe(0);
  const customers = JSON.parse(gate.out('json/ranges.json')).lists.google_customer_fetchers.ipv4[0];
  const holders = TYPES.filter((type) =>
    decodeURIComponent(Object.values(filesIn(join(gate.stateDir, 'out', type))).join()).includes(customers),
  );
  expect(holders.filter((type) => type !== 'mirror')).toEqual(['json', 'nftables', 'ipset']);
  expect(JSON.parse(gate.out('ncloud-acg/acg.json')).groups).toHaveLength(2);
});

test('every exporter gives back the addresses of generated lists, whose prefixes overlap and touch', {
  timeout: 180_000,
}, async () => {
  const block = (bits, format) =>
    fc.tuple(fc.nat(4095), fc.nat(7)).map(([at, host]) => `${format((at >> host) << host)}/${bits - host}`);
  const ipv4 = block(32, (at) => `66.249.${at >> 8}.${at & 255}`);
  const ipv6 = block(128, (at) => `2001:4860::1:${at.toString(16)}`);
  const feeds = fc.tuple(
    fc.array(ipv4, { minLength: 1, maxLength: 70, size: 'max' }),
    fc.array(fc.oneof(ipv4, ipv6), { minLength: 1, maxLength: 80, size: 'max' }),
  );
  const examples = [[[['66.249.0.1/32'], ['66.249.0.1/32']]]];
  await fc.assert(fc.asyncProperty(feeds, checkRoundTrip), { numRuns: 8, examples, endOnFailure: true });
});
