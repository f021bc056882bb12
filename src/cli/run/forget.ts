import { loadConfig } from '../../config/load.js';
import type { ExitCode } from '../../errors.js';
import { EXIT } from '../../errors.js';
import type { GlobalFlags } from '../command.js';
import { printResult } from '../output.js';

export async function run(flags: GlobalFlags, [list = '']: string[]): Promise<ExitCode> {
  const config = await loadConfig(flags);
  await (await import('../../sync/forget.js')).forget(config, list);
  printResult(flags, { forgotten: list }, () => [`From the next pass on, the sets of ${list} are no longer declared.`]);
  return EXIT.ok;
}
