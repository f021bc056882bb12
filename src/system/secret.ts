import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { utf8 } from '../text.js';
import { MIB, readFile } from './files.js';

/**
 * Reads a secret at the moment of use. The service cannot open a file that only root may read, so systemd's
 * `LoadCredential=` copy of the same name comes first: one configuration then serves both the service and sudo.
 */
export function readSecret(path: string): string {
  const folder = process.env.CREDENTIALS_DIRECTORY;
  const copy = folder && join(folder, basename(path));
  const secret = utf8(readFile(copy && existsSync(copy) ? copy : path, MIB)).trim();
  if (!secret) throw new Error(`${path} is empty`);
  return secret;
}
