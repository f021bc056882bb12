import { type ConnectionOptions, createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { readFile, readIfPresent } from '../system/files.js';
import type { Network } from './network.js';

let trusted: { extra: string; context: SecureContext } | undefined;

/** Certificates are always checked, whatever NODE_TLS_REJECT_UNAUTHORIZED says. `caFile` adds to the public roots. */
export function tlsOptions({ caFile }: Network): ConnectionOptions {
  if (!caFile) return { rejectUnauthorized: true };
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
