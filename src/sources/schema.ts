import * as z from 'zod';
import { isSecure } from '../base/net/url.js';
import { parseEntry } from './feed-formats.js';

export const SECURE_URL = 'expected an https:// URL (plain http:// is allowed on loopback only)';

export function isSecureUrl(text: string): boolean {
  const url = URL.parse(text);
  return url !== null && isSecure(url);
}

function oneOrMore(item: z.ZodString, what: string): z.ZodUnion<[z.ZodString, z.ZodArray<z.ZodString>]> {
  return z.union([item, z.array(item).min(1)], `expected ${what}, or a list of them`);
}

export const WIDEST_EVER = { ipv4: 8, ipv6: 16 };

const ipv4Length = z.int().min(WIDEST_EVER.ipv4).max(32);
const ipv6Length = z.int().min(WIDEST_EVER.ipv6).max(128);
const cidrs = z.array(z.string().refine((text) => typeof parseEntry(text) !== 'string', 'expected a CIDR prefix'));
const address = z.string('expected an address; put quotes round one that ends in a colon');
const proof = z.enum(['complete', 'partial']);

/** When a change is sharp. Shares are of one address family. */
const guardSchema = z.strictObject({
  maxRemovedPercent: z.number().min(0).max(100),
  maxAddedPercent: z.number().min(0).max(1e9),
  widestNewIpv4: ipv4Length.describe('The widest prefix that may add addresses'),
  widestNewIpv6: ipv6Length,
  holdNewNetworks: z.boolean().describe('Hold a prefix in a /16 or /32 where the source had nothing'),
  watched: cidrs.describe('Hold addresses added inside these prefixes'),
});

const token = z
  .string()
  .regex(
    /^(?=.*[\w.-]{4})\w[\w ./-]{2,58}\w$/,
    'expected a token such as ExampleBot, with a word of 4 characters or more',
  );
const agentSchema = z.strictObject({
  token,
  proof: proof.optional().describe("The default is the source's"),
  kind: z.enum(['crawler', 'fetcher']).optional().describe('A fetcher acts for a user. The default follows control'),
  robots: z
    .enum(['obeys', 'own-group', 'ignores'])
    .optional()
    .describe('How it treats robots.txt. own-group obeys only a group that names it'),
  fallback: token.optional().describe('The token whose robots.txt group applies when none names this one'),
  ai: z.boolean().optional().describe('It gathers pages for an AI model or assistant'),
});

/** One source, as a user writes it under `sources` and as the catalogue holds it. */
export const sourceSchema = z
  .strictObject({
    enabled: z.boolean(),
    operator: z.string().min(1).describe('Who publishes it. The default is the name of the source'),
    basis: z.string().describe('What these settings rest on'),
    url: oneOrMore(z.string().refine(isSecureUrl, SECURE_URL), 'a URL').describe('Several are valid only together'),
    select: oneOrMore(z.string(), 'a JSONPath').describe('JSONPath (RFC 9535) that picks the addresses'),
    format: z.enum(['google', 'plain', 'geofeed']).describe('A file in another format is invalid'),
    addresses: z.array(address).describe('Addresses, prefixes and first-last ranges, in place of url'),
    allowPrivate: z.boolean().describe('Let a file hold private ranges'),
    widestIpv4: ipv4Length.describe('A wider prefix is invalid'),
    widestIpv6: ipv6Length,
    staleAfterDays: z.int().min(0).describe('Warn when creationTime is older than this; 0 never warns'),
    guard: guardSchema.partial(),
    control: z
      .enum(['operator', 'users', 'customers'])
      .describe('Who decides what is requested: the operator, any user of its code, or any customer with their own'),
    listable: z.boolean().describe('False keeps it out of every list'),
    cdn: z.boolean().describe("It is a CDN's proxies: naming it in trustedProxies turns it on"),
    agents: z.array(z.union([token, agentSchema])).describe('The tokens by which its crawlers name themselves'),
    dnsMasks: z
      .array(z.string().regex(/^[\w*-]+(\.[\w*-]+)*(\.[\w-]+){2}$/, 'expected a mask such as *.crawl.example.com'))
      .describe('Reverse DNS names. A leading *. stands for one or more labels, any other * for part of one'),
    proof: proof.describe('complete: every request of its agents comes from these ranges or names'),
    dnsProof: proof.describe('partial: a name under dnsMasks confirms a request, but only the ranges can refute one'),
    networks: cidrs.describe('Where its crawlers usually are'),
  })
  .partial();

export type SourceSettings = z.output<typeof sourceSchema>;
export type AgentSettings = z.output<typeof agentSchema>;
export type GuardLimits = z.output<typeof guardSchema>;
