import { setMaxListeners } from 'node:events';
import pTimeout from 'p-timeout';
import { explain, NetworkError } from './explain.js';
import type { Network } from './network.js';
import { proxyFor } from './proxy.js';

export const MAX_REDIRECTS = 5;

export interface RequestOptions {
  network: Network;
  /** Covers the whole exchange: connecting, every redirect and the last byte. */
  timeoutSeconds: number;
  /** The most bytes of the body to read, after decompression. With 0 the body plays no part. */
  limit: number;
  /** Ends the exchange early, as on shutdown. */
  signal?: AbortSignal | undefined;
  /** Sent as JSON by POST. Without it the request is a GET. */
  json?: unknown;
  /** Whether to follow a redirect to this address; it may throw. By default none is followed. */
  follow?: (target: URL, from: URL) => boolean;
}

export interface Reply {
  /** Where the reply came from, after redirects. */
  url: URL;
  /** The statuses of the redirects followed. After `MAX_REDIRECTS`, the next redirect is itself the reply. */
  redirects: number[];
  status: number;
  /** The standard words for the status, and not the server's own. */
  statusText: string;
  headers: Record<string, string | string[] | undefined>;
  body: Buffer;
  /** The body went on past the limit. */
  truncated: boolean;
  /** Only the closing of the connection ended the body, so a body that was cut off looks the same. */
  unframed: boolean;
}

/** One HTTP exchange through the configured proxy. Any status is a reply; no reply is a `NetworkError`. */
export async function request(start: URL, options: RequestOptions): Promise<Reply> {
  const { network, timeoutSeconds, limit, signal, json, follow } = options;
  // Most commands make no request, and undici takes long to load.
  const { readBody, send, STATUS_CODES } = await import('./send.js');
  const sockets = new AbortController();
  // Each redirect adds listeners.
  setMaxListeners(0, sockets.signal);
  let url = start;
  let proxy: URL | undefined;

  async function exchange(redirects: number[]): Promise<Reply> {
    proxy = proxyFor(url, network);
    const reply = await send(url, { network, proxy, signal: sockets.signal, json });
    const { statusCode: status, headers } = reply;
    const location = [301, 302, 303, 307, 308].includes(status) ? headers.location : undefined;
    const target = typeof location === 'string' ? URL.parse(location, url.href) : null;
    if (target && redirects.length < MAX_REDIRECTS && follow?.(target, url)) {
      url = target;
      return exchange([...redirects, status]);
    }
    const body = await readBody(reply, limit);
    return { url, redirects, status, statusText: STATUS_CODES[status] ?? '', headers, ...body };
  }

  function timedOut(): never {
    const via = proxy ? ` through the proxy ${proxy.host}` : '';
    throw new NetworkError(`timed out: no complete reply within ${timeoutSeconds} s${via}`, true);
  }

  try {
    signal?.throwIfAborted();
    const milliseconds = timeoutSeconds * 1000;
    return await pTimeout(exchange([]), { milliseconds, fallback: timedOut, ...(signal && { signal }) });
  } catch (error) {
    signal?.throwIfAborted();
    throw explain(error, url, proxy);
  } finally {
    sockets.abort();
  }
}
