import type { Config } from '../config/load.js';
import { withLock } from '../state/lock.js';
import { record } from '../state/record.js';
import { readState } from '../state/state.js';
import { quote } from '../text.js';

/** Stops declaring the empty sets of a list that has left the configuration. */
export function forget(config: Config, list: string): Promise<void> {
  return withLock(config.stateDir, 'state', { waitSeconds: 60 }, () => {
    const state = readState(config);
    const stateFile = structuredClone(state.stateFile);
    const keepers = Object.values(stateFile.targets).filter(({ retired }) => retired.includes(list));
    if (keepers.length === 0) throw new Error(`${quote(list)} is not a removed list whose sets are still kept.`);
    for (const delivery of keepers) delivery.retired = delivery.retired.filter((name) => name !== list);
    record(state, { ...state, stateFile });
  });
}
