import { loadConfig } from '../../config/load.js';
import type { ExitCode } from '../../errors.js';
import { rollBack } from '../../sync/override.js';
import { systemClock } from '../../time.js';
import type { GlobalFlags } from '../command.js';
import { operate } from '../operate.js';

export async function run(flags: GlobalFlags, [source = '']: string[]): Promise<ExitCode> {
  const config = await loadConfig(flags);
  return operate(config, flags, () => rollBack(config, systemClock, source));
}
