import { existsSync } from 'node:fs';
import { type ConnectionOptions, createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { readFile, readIfPresent } from '../system/files.js';
import type { Network } from './network.js';

/** Where Debian, RHEL, SUSE and Alpine keep the authorities that the host trusts. */
const HOST_STORES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

let trusted: { pem: string; context: SecureContext } | undefined;

/** Certificates are always checked, whatever NODE_TLS_REJECT_UNAUTHORIZED says. `caFile` adds to the host's store. */
export function tlsOptions({ caFile }: Network): ConnectionOptions {
  const { SSL_CERT_FILE: named, NODE_EXTRA_CA_CERTS: extra } = process.env;
  const store = named || HOST_STORES.find((path) => existsSync(path));
  const ca = [
    ...(store ? [readFile(store).toString()] : rootCertificates),
    caFile ? readPem(caFile) : '',
    (extra && readIfPresent(extra)?.toString()) ?? '',
  ];
  const pem = ca.join('');
  // Parsing the roots takes tens of milliseconds.
  if (trusted?.pem !== pem) trusted = { pem, context: createSecureContext({ ca }) };
  return { rejectUnauthorized: true, secureContext: trusted.context };
}

function readPem(path: string): string {
  const pem = readFile(path).toString();
  if (!pem.includes('-----BEGIN CERTIFICATE-----')) {
    throw new Error(`${path} holds no PEM certificate; convert it with: openssl x509 -inform DER`);
  }
  return pem;
}
