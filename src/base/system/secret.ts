import { accessSync, constants } from 'node:fs';
import { basename, join } from 'node:path';
import { utf8 } from '../text.js';
import { MIB, readFile } from './files.js';

/**
 * Reads a secret at the moment of use. The service cannot open a file that only root may read, so it takes the copy
 * that its unit made, or a systemd credential of the same name. One configuration then serves the service and sudo.
 */
export function readSecret(path: string): string {
  const { CRAWLGATE_SECRET_COPIES: copies, CREDENTIALS_DIRECTORY: credentials } = process.env;
  const places = [path, copies && join(copies, path), credentials && join(credentials, basename(path))];
  const secret = utf8(readFile(places.find((place) => place && isReadable(place)) ?? path, MIB)).trim();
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
