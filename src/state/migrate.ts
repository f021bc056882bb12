import { join } from 'node:path';
import { readIfPresent, writeAtomic } from '../base/system/files.js';
import { log } from '../base/system/log.js';
import type { Home } from './damage.js';
import { JOURNAL } from './journal.js';
import { storedName } from './state.js';
import { FORMAT, readStateFile, STATE_FILE, writeStateFile } from './state-file.js';

/**
 * Moves state of an older format to the current format, before its first change. What later passes will replace or prune
 * is first copied to `format-N/`, so that an operator can go back. The state file is copied last.
 */
export function migrate(home: Home): void {
  const stateFile = readStateFile(home);
  if (!stateFile || stateFile.format === FORMAT) return;
  const backup = join(home.stateDir, `format-${stateFile.format}`);
  const newest = Object.values(stateFile.sources).flatMap(({ latest }) => (latest ? storedName(latest.file) : []));
  for (const name of [...newest, 'alerts.json', JOURNAL, STATE_FILE]) {
    const bytes = readIfPresent(join(home.stateDir, name));
    if (bytes) writeAtomic(join(backup, name), bytes);
  }
  writeStateFile(home, stateFile);
  log('notice', `The state is moved to a new format. The files of format ${stateFile.format} are kept in ${backup}.`);
}
