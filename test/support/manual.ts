import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './machine.js';

/** The code blocks of a page in docs/, or those in one language. */
export function codeBlocks(page: string, language?: string) {
  const blocks = readFileSync(join(ROOT, 'docs', page), 'utf8').matchAll(/^```(\w+)\n(.*?)^```/gms);
  return [...blocks].flatMap(([, found, code]) => (!language || found === language ? code : []));
}
