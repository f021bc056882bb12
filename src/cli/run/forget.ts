import { EXIT, type ExitCode } from '../../errors.js';
import { forget } from '../../sync/forget.js';
import { systemClock } from '../../time.js';
import type { GlobalFlags } from '../command.js';
import { configFor } from '../operation.js';
import { printResult } from '../output.js';

export async function run(flags: GlobalFlags, [name = '']: string[]): Promise<ExitCode> {
  await forget(await configFor(flags), systemClock, name);
  printResult(flags, { forgotten: name }, () => [`crawlgate no longer looks after what ${name} left behind.`]);
  return EXIT.ok;
}
