import { type IncomingMessage, request as plainRequest, type RequestOptions } from 'node:http';
import { request as secureRequest } from 'node:https';
import { pipeline, type Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import manifest from '../../../package.json' with { type: 'json' };
import { readBounded } from '../system/stream.js';
import { quote } from '../text.js';
import { NetworkError, proxyRefusal } from './explain.js';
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
export async function send(url: URL, { network, proxy, signal, json }: SendOptions): Promise<IncomingMessage> {
  const secure = url.protocol === 'https:';
  const options: RequestOptions = {
    ...(secure && tlsOptions(network)),
    agent: proxy ? await proxyAgent(proxy, secure, network, signal) : false,
    signal,
    method: json === undefined ? 'GET' : 'POST',
    headers: {
      'user-agent': `crawlgate/${manifest.version}`,
      'accept-encoding': 'gzip, br',
      ...(json !== undefined && { 'content-type': 'application/json' }),
      ...(url.username && { authorization: basicAuthorization(url) }),
    },
  };
  return new Promise((resolve, reject) => {
    (secure ? secureRequest : plainRequest)(url.origin + url.pathname + url.search, options, (reply) => {
      if (proxy && reply.statusCode === 407) reject(proxyRefusal(proxy, url, 407));
      else resolve(reply);
    })
      .on('proxyConnect', ({ statusCode }: { statusCode: number }) => {
        if (proxy && secure && statusCode !== 200) reject(proxyRefusal(proxy, url, statusCode));
      })
      .on('error', reject)
      // Node answers a reply that switches protocols by closing, with no error.
      .on('close', () => reject(new NetworkError(`${url.host} sent no HTTP reply`, true)))
      .end(json === undefined ? undefined : JSON.stringify(json));
  });
}

/** Plain HTTP is not tunnelled, because proxies commonly allow CONNECT to port 443 alone. */
async function proxyAgent(
  proxy: URL,
  secure: boolean,
  network: Network,
  signal: AbortSignal,
): Promise<RequestOptions['agent']> {
  const headers = proxy.username ? { 'Proxy-Authorization': basicAuthorization(proxy) } : {};
  const options = { ...tlsOptions(network), headers, signal };
  return secure
    ? new (await import('https-proxy-agent')).HttpsProxyAgent(proxy.origin, options)
    : new (await import('http-proxy-agent')).HttpProxyAgent(proxy.origin, options);
}

const DECODERS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

/** The body, decompressed, up to the limit. */
export async function readBody(reply: IncomingMessage, limit: number): Promise<{ body: Buffer; truncated: boolean }> {
  const encoding = (reply.headers['content-encoding'] ?? 'identity').toLowerCase();
  const decoder = DECODERS.get(encoding);
  if (!decoder && encoding !== 'identity') throw new NetworkError(`unknown Content-Encoding ${quote(encoding)}`, false);
  const { bytes, truncated } = await readBounded(decoder ? pipeline(reply, decoder(), () => {}) : reply, limit);
  return { body: bytes, truncated };
}
