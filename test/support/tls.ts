import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { tempDir } from './cleanup.js';

/** A self-signed certificate for loopback; `file` is its path. */
export function certificate(names = 'IP:127.0.0.1,DNS:localhost') {
  const dir = tempDir();
  const [file, key] = [join(dir, 'cert.pem'), join(dir, 'key.pem')];
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${dir.slice(-6)}`;
  execaSync('openssl', [...request.split(' '), '-addext', `subjectAltName=${names}`, '-out', file, '-keyout', key]);
  return { file, cert: readFileSync(file), key: readFileSync(key) };
}
