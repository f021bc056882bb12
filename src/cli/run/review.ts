import { loadConfig } from '../../config/load.js';
import { EXIT, type ExitCode } from '../../errors.js';
import { readState } from '../../state/state.js';
import { describeReviews, reviewHolds } from '../../status/review.js';
import { checkSource } from '../../sync/override.js';
import type { GlobalFlags } from '../command.js';
import { printResult } from '../output.js';

export async function run(flags: GlobalFlags, [source]: string[]): Promise<ExitCode> {
  const config = await loadConfig(flags);
  if (source !== undefined) checkSource(config, source);
  const held = reviewHolds(config, readState(config), source ? [source] : config.sources.map(({ name }) => name));
  printResult(flags, { held }, () => describeReviews(held));
  return held.length > 0 ? EXIT.held : EXIT.ok;
}
