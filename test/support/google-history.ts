import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DATA } from './machine.js';

/** Every version of Google's files that is on record, oldest first. It needs the reference data. */
export function googleHistory() {
  const folder = join(DATA, 'google/history');
  const files = readdirSync(folder).flatMap((source) =>
    readdirSync(join(folder, source)).map((name) => {
      const text = readFileSync(join(folder, source, name), 'utf8');
      return {
        source,
        time: name.replace(/T(..)(..)(..)\..*/, 'T$1:$2:$3.000Z'),
        // Of some versions only the prefixes survive.
        feed: name.endsWith('.txt') ? text.trim().split(/\s+/) : text,
      };
    }),
  );
  return files.sort((a, b) => a.time.localeCompare(b.time));
}
