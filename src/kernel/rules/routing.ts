import * as z from 'zod';
import { type Address, type Family, familyOf } from '../../base/ip/address.js';
import { parseRange } from '../../base/ip/prefix.js';
import type { Range } from '../../base/ip/ranges.js';
import { readIfPresent } from '../../base/system/files.js';
import { run } from '../../base/system/run.js';

export interface Route extends Range {
  device: string;
  /** It leads to an address of this host. */
  isLocal: boolean;
}

/** Where this host sends the packets of one family. */
export interface Routing {
  /** The narrowest comes first. Loopback and link-local addresses are left out. */
  routes: readonly Route[];
  forwards: boolean;
  /** The TCP ports on which something here listens, other than on loopback. */
  listening: readonly number[];
}

const device = z.object({ dev: z.string().optional() });
const routesSchema = z.array(
  device.extend({ type: z.string().default('unicast'), dst: z.string(), nexthops: z.array(device).optional() }),
);

const SETTINGS = {
  ipv4: { flag: '-4', everything: '0.0.0.0/0', forwarding: '/proc/sys/net/ipv4/ip_forward' },
  ipv6: { flag: '-6', everything: '::/0', forwarding: '/proc/sys/net/ipv6/conf/all/forwarding' },
};

/** In /proc/net/tcp, state 0A is LISTEN, and the addresses are 127.0.0.1 and ::1. */
const LISTENER = /^ *\d+: (?!0100007F:|0{24}01000000:)\w+:(\w+) \S+ 0A /gm;

export async function readRouting(family: Family): Promise<Routing> {
  const { flag, everything, forwarding } = SETTINGS[family];
  const listing = await run('ip', [flag, '-json', 'route', 'show', 'table', 'all']);
  const routes = routesSchema.parse(JSON.parse(listing || '[]')).flatMap(({ type, dst, dev, nexthops = [{ dev }] }) => {
    const range = parseRange(dst === 'default' ? everything : dst);
    if (!range || familyOf(range.first) !== family || /^(127\.|169\.254\.|::1$|fe80:|ff00:)/.test(dst)) return [];
    if (type !== 'unicast' && type !== 'local') return [];
    return nexthops.map(({ dev = '' }) => ({
      first: range.first,
      last: range.last,
      device: dev,
      isLocal: type === 'local',
    }));
  });
  const sockets = ['tcp', 'tcp6'].map((file) => readIfPresent(`/proc/net/${file}`) ?? '').join('\n');
  return {
    routes: routes.sort((a, b) => Number(a.last - a.first - (b.last - b.first))),
    forwards: String(readIfPresent(forwarding)).startsWith('1'),
    listening: Array.from(sockets.matchAll(LISTENER), ([, port = '']) => Number.parseInt(port, 16)),
  };
}

export function routeTo({ routes }: Routing, address: Address | undefined): Route | undefined {
  return routes.find(({ first, last }) => address !== undefined && first <= address && address <= last);
}
