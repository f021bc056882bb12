import { LRUCache } from 'lru-cache';
import { type Address, IPV6_START } from '../../../base/ip/address.js';
import type { RangeSet } from '../../../base/ip/ranges.js';
import { holds, isPrivate, parseClient } from '../../../verdict/client.js';
import { hasStrayAddress } from '../layout/doubt.js';
import { HOLDS_ADDRESS, type Request } from '../layout/layout.js';
import type { LineDoubt } from './kind.js';

/** An IPv4 address as a number, an IPv6 address, or the host name that a server logged in place of one. */
export type Client = number | Address | string;

export interface Sender {
  client: Client;
  doubt: LineDoubt;
}

const MOST_HOPS = 5;
const HOST_NAME = /^(?:-|unix:|[\w.-]{0,250}[a-z][\w-]{0,60}\.?)$/i;
/** What stands between addresses, as each server escapes it. */
const SPACE = /(?:[\s+]|%20|\\x20)+/g;

/** Who sent the request, or nothing if the client's field holds neither an address nor a name. */
export function senderOf(request: Request, proxies: RangeSet): Sender | undefined {
  const { client: peer, forwarded, other } = request;
  const client = clientOf(peer);
  if (client === undefined) return HOST_NAME.test(peer) ? { client: peer, doubt: 'no-address' } : undefined;
  const isTrusted = proxies.length > 0 && holds(proxies, BigInt(client));
  if (other !== '') {
    const seconds = wordsOf(other).filter((word) => HOLDS_ADDRESS.test(word) && clientOf(word) !== client);
    // A second address is settled where the layout knows it for a forwarded one, and the peer is a trusted proxy.
    if (seconds.some((word) => !isTrusted || !forwarded.includes(word))) return { client, doubt: 'two-addresses' };
  }
  return isTrusted ? senderBehind(client, request, proxies) : { client, doubt: undefined };
}

/** Who sent the request that a trusted proxy passed on. */
function senderBehind(proxy: Client, request: Request, proxies: RangeSet): Sender {
  let client = proxy;
  if (hasStrayAddress(request)) return { client, doubt: 'two-addresses' };
  // From the right, the first hop that is no trusted proxy. What stands left of it, anyone may have written.
  for (const hop of request.forwarded.split(',').reverse()) {
    const next = clientOf(hop.replace(SPACE, ' ').trim());
    if (next === undefined) break;
    client = next;
    if (!holds(proxies, BigInt(client))) return { client, doubt: undefined };
  }
  return { client, doubt: 'proxy' };
}

/** The last few addresses on the internet for which the sender says that it asks. A backend's has a port. */
export function visitorsOf({ forwarded }: Request, sender: Client): Client[] {
  if (forwarded.length < 7) return [];
  const hops = wordsOf(forwarded).slice(-MOST_HOPS);
  return hops.flatMap((hop) => {
    const visitor = /(?:\.\d+|\]):\d{1,4}$/.test(hop) ? undefined : clientOf(hop);
    return visitor === undefined || visitor === sender || isPrivate(BigInt(visitor)) ? [] : visitor;
  });
}

function wordsOf(text: string): string[] {
  return text.replace(SPACE, ' ').split(/[ ,;="]+/);
}

/** Crawlers return often, and an address is slow to parse. */
const parsed = new LRUCache<string, number | Address>({ max: 20_000 });

function clientOf(text: string): number | Address | undefined {
  if (text.length > 80) return undefined;
  const known = parsed.get(text);
  if (known !== undefined) return known;
  const address = parseClient(text);
  if (address === undefined) return undefined;
  const client = address < IPV6_START ? Number(address) : address;
  parsed.set(detached(text), client);
  return client;
}

/** A copy that does not keep alive the long string from which it was sliced. */
export function detached(text: string): string {
  return [text.slice(0, 1), text.slice(1)].join('');
}
