import { existsSync } from 'node:fs';
import { type ConnectionOptions, createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { recent } from '../recent.js';
import { readFile, readIfPresent } from '../system/files.js';
import type { Network } from './network.js';

/** Where Debian, RHEL, SUSE and Alpine keep the authorities that the host trusts. */
const HOST_STORES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** Parsing the roots takes tens of milliseconds, and keeping them over a megabyte. */
const recentContexts = recent<SecureContext>();

/** Certificates are always checked, whatever NODE_TLS_REJECT_UNAUTHORIZED says. `caFile` adds to the host's store. */
export function tlsOptions({ caFile }: Network): ConnectionOptions {
  const { SSL_CERT_FILE: named, NODE_EXTRA_CA_CERTS: extra } = process.env;
  const store = named || HOST_STORES.find((path) => existsSync(path));
  const ca = [
    ...(store ? [readFile(store).toString()] : rootCertificates),
    caFile ? readPem(caFile) : '',
    (extra && readIfPresent(extra)?.toString()) ?? '',
  ];
  return { rejectUnauthorized: true, secureContext: recentContexts(ca.join(''), () => createSecureContext({ ca })) };
}

function readPem(path: string): string {
  const pem = readFile(path).toString();
  if (!pem.includes('-----BEGIN CERTIFICATE-----')) {
    throw new Error(`${path} holds no PEM certificate; convert it with: openssl x509 -inform DER`);
  }
  return pem;
}
