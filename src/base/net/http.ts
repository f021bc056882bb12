import { setMaxListeners } from 'node:events';
import { explain, NetworkError } from './explain.js';
import type { Network } from './network.js';
import { proxyFor } from './proxy.js';

export const MAX_REDIRECTS = 5;

export interface RequestOptions {
  network: Network;
  /** Covers the whole exchange: connecting, every redirect and the last byte. */
  timeoutSeconds: number;
  /** The most bytes of the body to read, after decompression. */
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
}

/** One HTTP exchange through the configured proxy. Any status is a reply; no reply is a `NetworkError`. */
export async function request(start: URL, options: RequestOptions): Promise<Reply> {
  // Most commands make no request, and Node's HTTP, TLS and zlib take a tenth of their time to load.
  const { readBody, send, STATUS_CODES } = await import('./send.js');
  const stop = new AbortController();
  // Each redirect adds listeners.
  setMaxListeners(0, stop.signal);
  const abort = (): void => stop.abort();
  const deadline = setTimeout(abort, options.timeoutSeconds * 1000);
  options.signal?.addEventListener('abort', abort);
  const redirects: number[] = [];
  let url = start;
  let proxy: URL | undefined;
  try {
    options.signal?.throwIfAborted();
    for (;;) {
      proxy = proxyFor(url, options.network);
      const reply = await send(url, { network: options.network, proxy, signal: stop.signal, json: options.json });
      const { statusCode: status = 0, headers } = reply;
      const location = [301, 302, 303, 307, 308].includes(status) ? headers.location : undefined;
      const target = typeof location === 'string' ? URL.parse(location, url.href) : null;
      if (!target || redirects.length === MAX_REDIRECTS || !options.follow?.(target, url)) {
        const body = await readBody(reply, options.limit);
        // A reply with no stated length ends when its socket closes, which the deadline also does.
        stop.signal.throwIfAborted();
        return { url, redirects, status, statusText: STATUS_CODES[status] ?? '', headers, ...body };
      }
      reply.destroy();
      redirects.push(status);
      url = target;
    }
  } catch (error) {
    options.signal?.throwIfAborted();
    if (!stop.signal.aborted) throw explain(error, url, proxy);
    const via = proxy ? ` through the proxy ${proxy.host}` : '';
    throw new NetworkError(`timed out: no complete reply within ${options.timeoutSeconds} s${via}`, true);
  } finally {
    clearTimeout(deadline);
    options.signal?.removeEventListener('abort', abort);
    abort();
  }
}
