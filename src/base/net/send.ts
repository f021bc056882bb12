import { pipeline, type Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { Client, type Dispatcher, ProxyAgent } from 'undici';
import manifest from '../../../package.json' with { type: 'json' };
import { readBounded } from '../system/stream.js';
import { quote } from '../text.js';
import { NetworkError } from './explain.js';
import type { Reply } from './http.js';
import type { Network } from './network.js';
import { tlsOptions } from './tls.js';
import { basicAuthorization } from './url.js';

export { STATUS_CODES } from 'node:http';

export interface SendOptions {
  network: Network;
  proxy: URL | undefined;
  /** Closes the request and its sockets, in whatever state they are. */
  signal: AbortSignal;
  json: unknown;
}

/** Sends one request on a connection of its own, and resolves when the reply's headers have come. */
export async function send(url: URL, options: SendOptions): Promise<Dispatcher.ResponseData> {
  const { json } = options;
  const reply = await dispatcherFor(url, options).request({
    origin: url.origin,
    path: url.pathname + url.search,
    method: json === undefined ? 'GET' : 'POST',
    headers: {
      'user-agent': `crawlgate/${manifest.version}`,
      'accept-encoding': 'gzip, br',
      ...(json !== undefined && { 'content-type': 'application/json' }),
      ...(url.username && { authorization: basicAuthorization(url) }),
    },
    body: json === undefined ? null : JSON.stringify(json),
    // The caller's deadline is the only one.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  // The body of a redirect is never read, and fails when its socket is closed.
  reply.body.on('error', () => {});
  return reply;
}

function dispatcherFor(url: URL, { network, proxy, signal }: SendOptions): Dispatcher {
  // The signal goes to the socket. One given with the request would not end a TLS handshake, or a silent proxy.
  const connectTo = ({ protocol }: URL): object => ({
    ...(protocol === 'https:' && tlsOptions(network)),
    signal,
    timeout: 0,
  });
  if (!proxy) return new Client(url.origin, { connect: connectTo(url) });
  return new ProxyAgent({
    uri: proxy.origin,
    ...(proxy.username && { token: basicAuthorization(proxy) }),
    // Plain HTTP is not tunnelled, because proxies commonly allow CONNECT to port 443 alone.
    proxyTunnel: false,
    proxyTls: connectTo(proxy),
    requestTls: connectTo(url),
  });
}

const DECODERS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

/** The body, decompressed, up to the limit. */
export async function readBody(
  { headers, body }: Dispatcher.ResponseData,
  limit: number,
): Promise<Pick<Reply, 'body' | 'truncated' | 'unframed'>> {
  if (limit === 0) return { body: Buffer.alloc(0), truncated: true, unframed: false };
  const encoding = String(headers['content-encoding'] ?? 'identity').toLowerCase();
  const decoder = DECODERS.get(encoding);
  if (!decoder && encoding !== 'identity') throw new NetworkError(`unknown Content-Encoding ${quote(encoding)}`, false);
  const { bytes, truncated } = await readBounded(decoder ? pipeline(body, decoder(), () => {}) : body, limit);
  const isChunked = /chunked$/i.test(String(headers['transfer-encoding']));
  // Compressed data marks its own end.
  return { body: bytes, truncated, unframed: !decoder && !isChunked && headers['content-length'] === undefined };
}
