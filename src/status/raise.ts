import { hostname } from 'node:os';
import { type Alert, type Condition, idOf, textOf } from '../alerts/alert.js';
import { type AlertState, updateAlertState } from '../alerts/alert-state.js';
import type { Config } from '../config/load.js';
import { readState, type State } from '../state/state.js';
import { log } from '../system/log.js';
import { between, DAY, type Time } from '../time.js';
import { conditionsOf, noticeOf } from './health.js';

/** A channel that has been dead for long gets the newest alerts when it returns. The log has them all. */
const OUTBOX_LIMIT = 100;
/** A little under a day, so that a daily pass which runs a moment early still reminds. */
const REMIND_AFTER = DAY - 5 * 60_000;

/**
 * Logs what is news, and queues it for every channel. `troubles` are conditions that the state cannot know of.
 * Gives the conditions that stand.
 */
export async function raise(config: Config, now: Time, troubles: readonly Condition[]): Promise<Condition[]> {
  let standing: Condition[] = [];
  await updateAlertState(config.stateDir, (alertState) => {
    const state = readableState(config);
    standing = [...troubles, ...(state ? conditionsOf(config, state, now) : [])];
    // With no state to look at, nothing is known to have recovered.
    const { alerts, active } = track(alertState.active, standing, now, state !== undefined);
    const entries = state?.entries ?? [];
    const unseen = entries.slice(entries.findLastIndex(({ hash }) => hash === alertState.announced) + 1);
    const notices = unseen.flatMap((entry) => {
      const notice = noticeOf(config, entry);
      return notice ? toAlert(notice, 'event', entry.time) : [];
    });
    const news = [...notices, ...alerts];
    for (const { severity, text } of news) log(severity, text);
    const queues = config.channels
      .filter(({ channel }) => channel.send)
      .map(({ label }) => [label, [...(alertState.outbox[label] ?? []), ...news].slice(-OUTBOX_LIMIT)]);
    return {
      announced: entries.at(-1)?.hash ?? alertState.announced,
      active,
      outbox: { ...alertState.outbox, ...Object.fromEntries(queues) },
    };
  });
  return standing;
}

function readableState(config: Config): State | undefined {
  try {
    return readState(config);
  } catch {
    // The operation met the same fault, and has passed it in as a trouble.
    return undefined;
  }
}

/** A condition alerts once, reminds daily, and announces its recovery. */
function track(
  before: AlertState['active'],
  standing: readonly Condition[],
  now: Time,
  complete: boolean,
): Pick<AlertState, 'active'> & { alerts: Alert[] } {
  const gone = before.filter(({ id }) => !standing.some((condition) => idOf(condition) === id));
  const alerts = (complete ? gone : []).map((old) =>
    toAlert(
      { ...old, severity: 'notice', title: `Resolved: ${old.title}`, lines: ['Nothing needs doing.'] },
      'resolved',
      now,
    ),
  );
  const active = standing.map((condition) => {
    const { kind, subject, title, variant = '' } = condition;
    const id = idOf(condition);
    const known = before.find((old) => old.id === id && old.variant === variant);
    // The clock may have been set back.
    if (known && Math.abs(between(known.time, now)) < REMIND_AFTER) return known;
    alerts.push(
      known
        ? toAlert({ ...condition, title: `Reminder: ${title}` }, 'reminder', now)
        : toAlert(condition, 'firing', now),
    );
    return { id, kind, subject, title, time: now, variant };
  });
  return { alerts, active: complete ? active : [...active, ...gone] };
}

export function toAlert(condition: Condition, status: Alert['status'], time: Time): Alert {
  const { kind, subject, severity, title } = condition;
  return {
    id: idOf(condition),
    kind,
    subject,
    severity,
    status,
    title,
    text: textOf(condition),
    host: hostname(),
    time,
  };
}
