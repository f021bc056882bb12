import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod';
import { hashSchema, sha256 } from '../base/digest.js';
import { parseJsonAs } from '../base/json.js';
import { MIB, readFile } from '../base/system/files.js';
import { readSecret } from '../base/system/secret.js';
import { jsonText } from '../base/text.js';

export const MANIFEST = 'manifest.json';
export const SIGNATURE = 'manifest.sig';

/** What tells one step of a hub from another. */
const stepIdSchema = z.object({ digest: hashSchema, time: z.iso.datetime() });

/** By source, the last approval or rollback that a gateway took from its hub, or null if the hub had made none. */
export const hubDecisionsSchema = z.record(z.string(), stepIdSchema.nullable());

/** One snapshot that a hub put in force. Who decided, and why, are there for an approval or a rollback. */
export const hubStepSchema = z.object({
  action: z.string(),
  ...stepIdSchema.shape,
  actor: z.string().optional(),
  by: z.string().optional(),
  reason: z.string().optional(),
});

const sourceSchema = z.object({
  /** The SHA-256 of SOURCE.json. */
  file: hashSchema,
  digest: hashSchema,
  /** When the hub last read a valid file from the publisher. */
  lastRead: z.iso.datetime(),
  /** A person at the hub approved this snapshot, or one that it came from. */
  vouched: z.boolean(),
  /** Oldest first. The last is the snapshot that is served. */
  history: z.array(hubStepSchema),
});

const manifestSchema = z.object({
  schemaVersion: z.literal(1),
  issued: z.iso.datetime(),
  hub: z.string(),
  sources: z.record(z.string(), sourceSchema),
});

/** What a hub says of the files in its mirror. */
export type Manifest = z.output<typeof manifestSchema>;
export type HubDecisions = z.output<typeof hubDecisionsSchema>;
export type StepId = z.output<typeof stepIdSchema>;
export type HubStep = z.output<typeof hubStepSchema>;

/** The manifest's two files. The signature is ECDSA P-256 over SHA-256, in DER. */
export function signManifest(manifest: Manifest, keyFile: string): Record<string, Uint8Array> {
  const bytes = Buffer.from(jsonText(manifest));
  return { [MANIFEST]: bytes, [SIGNATURE]: sign('sha256', bytes, readPrivateKey(keyFile)) };
}

/** The manifest, if one of the keys has signed it. */
export function verifyManifest(bytes: Uint8Array, signature: Uint8Array, keyFiles: readonly string[]): Manifest {
  return checkSigned(bytes, signature, keyFiles.map(readPublicKey));
}

/** The SHA-256 of a public key in DER. */
export function fingerprintOf(keyFile: string): string {
  return sha256(readPublicKey(keyFile).export({ type: 'spki', format: 'der' }));
}

function readPublicKey(path: string): KeyObject {
  return parseKey(path, readFile(path, MIB).toString(), 'public');
}

function checkSigned(bytes: Uint8Array, signature: Uint8Array, keys: readonly KeyObject[]): Manifest {
  if (!keys.some((key) => verify('sha256', bytes, key, signature))) {
    throw new Error(
      `the signature of ${MANIFEST} is not good: it was signed by another key, or altered, or half copied`,
    );
  }
  const manifest = parseManifest(bytes);
  if (!manifest) throw new Error(`${MANIFEST} is signed, but is not a manifest that this crawlgate reads`);
  return manifest;
}

/** It checks no signature, so nothing may be admitted on its word. */
export function parseManifest(bytes: Uint8Array): Manifest | undefined {
  return parseJsonAs(manifestSchema, Buffer.from(bytes).toString());
}

/** The manifest in a hub's own mirror, if the hub's key has signed it. */
export function readOwnManifest(dir: string, keyFile: string): Manifest {
  const key = createPublicKey(readPrivateKey(keyFile));
  return checkSigned(readFile(join(dir, MANIFEST)), readFile(join(dir, SIGNATURE)), [key]);
}

/** Throws if the file holds no key that can sign. */
export function checkPrivateKey(path: string): void {
  readPrivateKey(path);
}

function readPrivateKey(path: string): KeyObject {
  return parseKey(path, readSecret(path), 'private');
}

function parseKey(path: string, pem: string, kind: 'private' | 'public'): KeyObject {
  const expected = `${path} is not an ECDSA P-256 ${kind} key in PEM form${kind === 'private' ? ', with no passphrase' : ''}`;
  // Node would derive the public key, and the operator would never learn that the secret has left the hub.
  if (kind === 'public' && pem.includes('PRIVATE KEY'))
    throw new Error(`${path} is a private key; name the public one`);
  try {
    const key = kind === 'private' ? createPrivateKey({ key: pem, passphrase: '' }) : createPublicKey(pem);
    if (key.asymmetricKeyDetails?.namedCurve === 'prime256v1') return key;
  } catch {
    // OpenSSL's own words would tell an operator less.
  }
  throw new Error(expected);
}
