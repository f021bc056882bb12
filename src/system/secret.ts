import { accessSync, constants } from 'node:fs';
import { basename, join } from 'node:path';
import { utf8 } from '../text.js';
import { MIB, readFile } from './files.js';

/**
 * Reads a secret at the moment of use. The service cannot open a file that only root may read, so it takes
 * systemd's `LoadCredential=` copy of the same name: one configuration then serves both the service and sudo.
 */
export function readSecret(path: string): string {
  const folder = process.env.CREDENTIALS_DIRECTORY;
  // The unit loads the folder /etc/crawlgate/secrets, and systemd prefixes each name in it.
  const copies = folder ? [`secrets_${basename(path)}`, basename(path)].map((name) => join(folder, name)) : [];
  const secret = utf8(readFile([path, ...copies].find(isReadable) ?? path, MIB)).trim();
  if (!secret) throw new Error(`${path} is empty`);
  return secret;
}

function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
