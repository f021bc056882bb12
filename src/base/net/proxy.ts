import { parseAddress } from '../ip/address.js';
import { parseRange } from '../ip/prefix.js';
import { readSecret } from '../system/secret.js';
import { NetworkError } from './explain.js';
import type { Network } from './network.js';
import { isLoopbackName } from './url.js';

function variable(name: string): string | undefined {
  return process.env[name.toLowerCase()] || process.env[name] || undefined;
}

/** A proxy's address as people write it, with or without `http://`. */
export function parseProxy(text: string): URL | undefined {
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  // An unescaped / # or ? in a password moves the rest of it into the path, and the user's name into the host.
  return url && /^https?:$/.test(url.protocol) && url.pathname === '/' && !url.search && !url.hash ? url : undefined;
}

/** The proxy that carries this request, with its login; undefined for a direct one. */
export function proxyFor(url: URL, { proxy }: Network): URL | undefined {
  // A proxy's own loopback is another host, and plain HTTP is trusted only because it stays on this one.
  if (isLoopbackName(url.hostname)) return undefined;
  const name = url.protocol === 'https:' && variable('HTTPS_PROXY') ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const text = proxy?.url ?? variable(name);
  const exempt = proxy?.noProxy ?? variable('NO_PROXY')?.split(/[\s,]+/) ?? [];
  if (!text || exempt.some((entry) => exempts(entry.toLowerCase(), url))) return undefined;
  const parsed = parseProxy(text);
  if (!parsed) {
    throw new NetworkError(`${name} is not a proxy URL; write http://USER:PASSWORD@HOST:PORT, percent-encoded`, false);
  }
  if (proxy?.username) parsed.username = encodeURIComponent(proxy.username);
  if (proxy?.passwordFile) parsed.password = encodeURIComponent(readSecret(proxy.passwordFile));
  return parsed;
}

/** One NO_PROXY entry: `*`, a domain with its subdomains, `host:port`, an address or a CIDR. */
function exempts(entry: string, url: URL): boolean {
  const range = parseRange(entry);
  const address = parseAddress(url.hostname.replace(/^\[|\]$/g, ''));
  if (range) return address !== undefined && range.first <= address && address <= range.last;
  const port = url.port || (url.protocol === 'https:' ? 443 : 80);
  const suffix = `.${entry.replace(/^\*?\./, '')}`;
  return entry === '*' || [`.${url.hostname}`, `.${url.hostname}:${port}`].some((name) => name.endsWith(suffix));
}
