import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Condition, idOf } from '../alerts/alert.js';
import { type AlertState, isSaved, readAlertState, updateAlertState } from '../alerts/alert-state.js';
import { type News, track } from '../alerts/news.js';
import { enqueue, recordChannels } from '../alerts/outbox.js';
import { between, DAY, type Time } from '../base/time.js';
import { type Config, isOutdated } from '../config/load.js';
import { noticeOf } from '../history/notices.js';
import { readState, type State } from '../state/state.js';
import { targetKey } from '../state/state-file.js';
import { type Health, healthOf } from './health.js';

/** What an operation knows beyond the state. */
export interface Findings {
  /** The state, if the caller holds its lock. Otherwise it is read afresh. */
  state?: State;
  failures?: readonly Condition[];
  /** The ids of the failures that are over. */
  cleared?: readonly string[];
}

export interface Raised {
  /** Undefined if it cannot be read. */
  state: State | undefined;
  health: Health;
}

/** Logs what is news, and queues it for every channel. With no state to look at, nothing is known to have recovered. */
export async function raiseAlerts(config: Config, now: Time, findings: Findings = {}): Promise<Raised> {
  const { failures = [], cleared = [] } = findings;
  let { state } = findings;
  const raise = (before: AlertState): AlertState => {
    state = findings.state ?? readableState(config);
    const replaced = [...cleared, ...failures.map(idOf)];
    const alertState = {
      ...recordConfig(before, config, now),
      failures: [...before.failures.filter((old) => !replaced.includes(idOf(old))), ...failures],
    };
    // Whoever raises alerts is running, and a rollback's own notice tells of the pin.
    const standing = healthOf(config, state, alertState, now).conditions.filter(
      ({ kind }) => kind !== 'overdue' && kind !== 'pinned',
    );
    const { active, news } = track(before.active, standing, now, state !== undefined);
    const entries = state?.entries ?? [];
    const last = entries.findLastIndex(({ hash }) => hash === before.announced);
    // If it is not known where the last alerts ended, years of old notices would help nobody.
    const unseen = entries.slice(last + 1).filter(({ time }) => last >= 0 || between(time, now) < DAY);
    const events = unseen.flatMap((entry): News[] => {
      const condition = noticeOf(config, entry);
      return condition ? [{ condition, time: entry.time, status: 'event' }] : [];
    });
    const announced = entries.at(-1)?.hash ?? before.announced;
    return enqueue({ ...alertState, announced, active }, config.channels, [...events, ...news]);
  };
  // Most checks find no news, and then take no lock, which would start a process.
  const read = readAlertState(config.stateDir);
  const raised = raise(read);
  const saved = isSaved(config.stateDir, read, raised)
    ? raised
    : await updateAlertState(config.stateDir, (before) => (isDeepStrictEqual(before, read) ? raised : raise(before)));
  return { state, health: healthOf(config, state, saved, now) };
}

/** Only the file as it now stands can say that a channel is gone. */
function recordConfig(before: AlertState, config: Config, now: Time): AlertState {
  if (!config.file || config.salvaged || isOutdated(config)) return before;
  const { metricsDir: _, ...rest } = recordChannels(before, config.channels, now);
  return {
    ...rest,
    targets: Object.fromEntries(config.targets.map((target) => [target.label, targetKey(config, target)])),
    ...(config.metricsFile && { metricsDir: dirname(config.metricsFile) }),
  };
}

function readableState(config: Config): State | undefined {
  if (config.salvaged) return undefined;
  try {
    return readState(config);
  } catch {
    // The operation met the same fault, and has passed it in as a failure.
    return undefined;
  }
}
