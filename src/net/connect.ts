import type { ConnectionOptions, SecureContext } from 'node:tls';
import { setFlagsFromString } from 'node:v8';
import type { Dispatcher } from 'undici';
import Client from 'undici/lib/dispatcher/client.js';
import { readFile, readIfPresent } from '../system/files.js';
import type { Network } from './network.js';
import { basicAuthorization } from './url.js';

// undici parses HTTP in WebAssembly. Optimising that would cost 40 MB and 100 ms of CPU, to read five small files.
setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up');

let trusted: { extra: string; context: SecureContext } | undefined;

/** Certificates are always checked, whatever NODE_TLS_REJECT_UNAUTHORIZED says. `caFile` adds to the public roots. */
export async function tlsOptions({ caFile }: Network): Promise<ConnectionOptions> {
  if (!caFile) return { rejectUnauthorized: true };
  const { createSecureContext, rootCertificates } = await import('node:tls');
  const own = readFile(caFile).toString();
  if (!own.includes('-----BEGIN CERTIFICATE-----')) {
    throw new Error(`${caFile} holds no PEM certificate; convert it with: openssl x509 -inform DER`);
  }
  const { NODE_EXTRA_CA_CERTS: inherited } = process.env;
  const extra = `${own}\n${(inherited && readIfPresent(inherited)) ?? ''}`;
  // Parsing the roots takes tens of milliseconds.
  if (trusted?.extra !== extra) trusted = { extra, context: createSecureContext({ ca: [...rootCertificates, extra] }) };
  return { rejectUnauthorized: true, secureContext: trusted.context };
}

/** A dispatcher for one request. The signal closes it and its sockets, in whatever state they are. */
export async function connect(
  url: URL,
  proxy: URL | undefined,
  network: Network,
  signal: AbortSignal,
): Promise<Dispatcher> {
  const socket = { ...(await tlsOptions(network)), signal, timeout: 0 };
  // The caller's deadline is the only clock.
  const timeouts = { headersTimeout: 0, bodyTimeout: 0 };
  const dispatcher = proxy
    ? new (await import('undici')).ProxyAgent({
        ...timeouts,
        uri: proxy.origin,
        ...(proxy.username && { token: basicAuthorization(proxy) }),
        // Proxies commonly allow CONNECT to port 443 alone.
        proxyTunnel: false,
        proxyTls: socket,
        requestTls: socket,
      })
    : new Client(url.origin, { ...timeouts, connect: socket });
  signal.throwIfAborted();
  signal.addEventListener('abort', () => void dispatcher.destroy());
  return dispatcher;
}
