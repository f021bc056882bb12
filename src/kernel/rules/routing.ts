import * as z from 'zod';
import { type Address, type Family, familyOf, parseAddress } from '../../base/ip/address.js';
import { parseRange, prefixOf } from '../../base/ip/prefix.js';
import type { Range } from '../../base/ip/ranges.js';
import { readIfPresent } from '../../base/system/files.js';
import { run } from '../../base/system/run.js';

export interface Route extends Range {
  /** `local` leads to an address of this host, and `unicast` to another. Any other type refuses the packet. */
  type: string;
  table: string;
  device: string;
  gateway: Address | undefined;
  /** As `ip` takes it, such as `route del unreachable 192.0.2.1`. */
  removal: string;
}

/** Where this host sends the packets of one family. */
export interface Routing {
  /** The narrowest comes first. Loopback and link-local addresses are left out. */
  routes: readonly Route[];
  /** Routing rules choose among the tables. Which one they choose is not known. */
  hasRules: boolean;
  /** The interfaces whose packets this host forwards. `all` stands for one that is not known. */
  forwarding: readonly string[];
}

export interface Network extends Record<Family, Routing> {
  /** The interfaces that need ARP and neighbour discovery. */
  shared: readonly string[];
  /** The interfaces beneath a bond, a bridge or a VLAN, whose packets may go on under another name. */
  lower: readonly string[];
  /** The TCP ports on which something here listens, other than on loopback. */
  listening: readonly number[];
}

const text = z.string().optional();
const hop = z.object({ dev: text, gateway: text });
const routeSchema = hop.extend({ type: text, dst: z.string(), table: text, nexthops: z.array(hop).optional() });
const ruleSchema = z.object({
  priority: z.int(),
  src: text,
  srclen: z.int().optional(),
  action: text,
  not: z.null().optional(),
});
const linkSchema = z.object({
  ifname: z.string(),
  flags: z.array(z.string()),
  master: text,
  link: z.string().nullish(),
});

const EVERYTHING = { ipv4: '0.0.0.0/0', ipv6: '::/0' };
const STANDARD_RULES = [0, 32_766, 32_767];

async function ip<T>(schema: z.ZodType<T>, ...args: string[]): Promise<T[]> {
  return z.array(schema).parse(JSON.parse((await run('ip', ['-json', ...args])) || '[]'));
}

async function readRouting(family: Family): Promise<Routing> {
  const flag = family === 'ipv4' ? '-4' : '-6';
  const [listed, rules] = await Promise.all([
    ip(routeSchema, flag, 'route', 'show', 'table', 'all'),
    // A kernel with no routing rules refuses to list them.
    ip(ruleSchema, flag, 'rule', 'show').catch(() => []),
  ]);
  const hasRules = rules.some(({ priority }) => !STANDARD_RULES.includes(priority));
  const routes = listed.flatMap((route): Route[] => {
    const { type = 'unicast', dst, table = 'main', nexthops = [route] } = route;
    const range = parseRange(dst === 'default' ? EVERYTHING[family] : dst);
    if (!range || familyOf(range.first) !== family || /^(127\.|169\.254\.|::1$|fe80:)/.test(dst)) return [];
    const isConsulted = hasRules || table === 'main' || table === 'local';
    if (!isConsulted || /^(broad|multi|any)cast$/.test(type)) return [];
    return nexthops.map(({ dev = '', gateway = '' }) => ({
      ...{ first: range.first, last: range.last, type, table: table === 'local' ? 'main' : table },
      ...{ device: dev, gateway: parseAddress(gateway), removal: `${flag} route del ${type} ${dst} table ${table}` },
    }));
  });
  // A routing rule that refuses packets is like a table with one such route.
  const refusals = rules.flatMap(({ priority, src = '', srclen, action, not }): Route[] => {
    if (!action) return [];
    const named = not === undefined ? parseRange(srclen ? `${src}/${srclen}` : src) : undefined;
    const { first, last } = named ?? prefixOf(EVERYTHING[family]);
    const removal = `${flag} rule del priority ${priority}`;
    return [{ first, last, type: action, table: removal, device: '', gateway: undefined, removal }];
  });
  // IPv6 has one switch for all interfaces.
  const forwards = (device: string): boolean =>
    String(readIfPresent(`/proc/sys/net/${family}/conf/${family === 'ipv4' ? device : 'all'}/forwarding`)).startsWith(
      '1',
    );
  return {
    routes: [...routes, ...refusals].sort(
      (a, b) => Number(sizeOf(a) - sizeOf(b)) || Number(b.type === 'local') - Number(a.type === 'local'),
    ),
    hasRules,
    forwarding: [...new Set(['all', ...routes.map(({ device }) => device)])].filter(forwards),
  };
}

export async function readNetwork(): Promise<Network> {
  const [ipv4, ipv6, links, sockets] = await Promise.all([
    readRouting('ipv4'),
    readRouting('ipv6'),
    ip(linkSchema, 'link', 'show'),
    run('ss', ['--no-header', '--listening', '--tcp', '--numeric']),
  ]);
  return {
    ipv4,
    ipv6,
    shared: links
      .filter(({ flags }) => !flags.some((flag) => /^(NOARP|POINTOPOINT)$/.test(flag)))
      .map(({ ifname }) => ifname),
    lower: links.flatMap(({ ifname, master, link }) => [...(master ? [ifname] : []), ...(link ? [link] : [])]),
    listening: Array.from(sockets.matchAll(/ (?!127\.|\[::1\])\S+:(\d+) /g), ([, port]) => Number(port)),
  };
}

function sizeOf({ first, last }: Range): bigint {
  return last - first;
}

/** The routes that a packet for this address may take: the narrowest of each table. */
export function routesTo({ routes }: Routing, address: Address | undefined): Route[] {
  const covering = routes.filter(({ first, last }) => address !== undefined && first <= address && address <= last);
  if (covering[0]?.type === 'local') return covering.slice(0, 1);
  const narrowest = (table: string): Route => covering.find((route) => route.table === table) as Route;
  return covering.filter((route) => sizeOf(route) === sizeOf(narrowest(route.table)));
}

/** An address that is not known is this host's. */
export function isLocal(routing: Routing, address: Address | undefined): boolean {
  return address === undefined || routesTo(routing, address)[0]?.type === 'local';
}

export function refuses({ type }: Route): boolean {
  return type !== 'local' && type !== 'unicast';
}
