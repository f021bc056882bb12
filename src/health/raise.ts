import { type Condition, idOf, textOf, toAlert } from '../alerts/alert.js';
import { type AlertState, updateAlertState } from '../alerts/alert-state.js';
import { byCause, type News, track } from '../alerts/news.js';
import { log } from '../base/system/log.js';
import { between, DAY, type Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import { noticeOf } from '../history/notices.js';
import { readState, type State } from '../state/state.js';
import { type Health, healthOf } from './health.js';

/** A channel that has been dead for long gets the newest alerts when it returns. The log has them all. */
const OUTBOX_LIMIT = 100;

/** What an operation knows beyond the state. */
export interface Findings {
  /** The state, if the caller holds its lock. Otherwise it is read afresh. */
  state?: State;
  failures?: readonly Condition[];
  /** The ids of the failures that are over. */
  cleared?: readonly string[];
  notices?: readonly Condition[];
}

export interface Raised {
  /** Undefined if it cannot be read. */
  state: State | undefined;
  health: Health;
}

/** Logs what is news, and queues it for every channel. With no state to look at, nothing is known to have recovered. */
export async function raiseAlerts(config: Config, now: Time, findings: Findings = {}): Promise<Raised> {
  const { failures = [], cleared = [], notices = [] } = findings;
  let { state } = findings;
  const saved = await updateAlertState(config.stateDir, (before) => {
    state ??= readableState(config);
    const replaced = [...cleared, ...failures.map(idOf)];
    const alertState = {
      ...before,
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
    const events = [
      ...unseen.map((entry) => ({ condition: noticeOf(config, entry), time: entry.time })),
      ...notices.map((condition) => ({ condition, time: now })),
    ];
    const all = [
      ...events.flatMap(({ condition, time }): News[] => (condition ? [{ condition, time, status: 'event' }] : [])),
      ...news,
    ];
    all.forEach(logNews);
    return {
      ...alertState,
      announced: entries.at(-1)?.hash ?? before.announced,
      active,
      outbox: enqueue(config, before, all),
    };
  });
  return { state, health: healthOf(config, state, saved, now) };
}

function readableState(config: Config): State | undefined {
  try {
    return readState(config);
  } catch {
    // The operation met the same fault, and has passed it in as a failure.
    return undefined;
  }
}

function logNews({ condition, status }: News): void {
  const { kind, subject, severity } = condition;
  const about =
    { exporter: 'exporter', abandoned: 'exporter', drift: 'exporter', retire: 'exporter', channel: 'channel' }[
      kind as string
    ] ?? 'source';
  const digest = kind === 'held' ? condition.variant?.slice(0, 64) : undefined;
  log(severity, textOf(condition), { kind, status, digest, ...(subject !== 'crawlgate' && { [about]: subject }) });
}

function enqueue({ channels }: Config, { outbox }: AlertState, news: readonly News[]): AlertState['outbox'] {
  const queues = channels
    .filter(({ channel }) => channel.send)
    .map(({ label, channel, changes }) => {
      const wanted = news.filter(({ condition }) => changes || condition.kind !== 'change');
      const alerts = (channel.forPeople ? byCause(wanted) : wanted).map(({ condition, status, time }) =>
        toAlert(condition, status, time),
      );
      return [label, [...(outbox[label] ?? []), ...alerts].slice(-OUTBOX_LIMIT)];
    });
  return { ...outbox, ...Object.fromEntries(queues) };
}
