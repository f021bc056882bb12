import { log } from '../base/system/log.js';
import { plural } from '../base/text.js';
import { minuteOf, type Time } from '../base/time.js';
import { type Alert, type Condition, textOf, toAlert } from './alert.js';
import type { AlertState } from './alert-state.js';
import type { ChannelEntry } from './channel.js';
import { byCause, type News } from './news.js';

/** A channel that has been dead for long gets the newest alerts when it returns. */
const OUTBOX_LIMIT = 100;
const MOST_TITLES = 20;

/** Logs each item, and queues it for every channel that wants it. */
export function enqueue(before: AlertState, channels: readonly ChannelEntry[], news: readonly News[]): AlertState {
  let alertState = append(before, channels, news);
  const [first] = news;
  if (!first) return alertState;
  for (const { label } of channels) {
    const overflow = alertState.outbox[label]?.slice(0, -OUTBOX_LIMIT) ?? [];
    alertState = giveUp(alertState, channels, label, overflow, `Only the newest ${OUTBOX_LIMIT} wait.`, first.time);
  }
  return alertState;
}

/** Takes alerts out of one channel's outbox, and tells the other channels and the log. */
export function giveUp(
  alertState: AlertState,
  channels: readonly ChannelEntry[],
  label: string,
  alerts: readonly Alert[],
  cause: string,
  time: Time,
): AlertState {
  if (alerts.length === 0) return alertState;
  const condition: Condition = {
    kind: 'undelivered',
    subject: label,
    severity: 'warning',
    title: `${label}: ${plural(alerts.length, 'alert')} given up`,
    lines: [cause, ...titlesOf(alerts)],
  };
  const others = channels.filter((entry) => entry.label !== label);
  return append(dequeue(alertState, label, alerts), others, [{ condition, status: 'event', time }]);
}

export function dequeue(alertState: AlertState, label: string, alerts: readonly Alert[]): AlertState {
  const gone = new Set(alerts.map(keyOf));
  const left = (alertState.outbox[label] ?? []).filter((alert) => !gone.has(keyOf(alert)));
  return { ...alertState, outbox: { ...alertState.outbox, [label]: left } };
}

/** Tells one queued alert from another, across readings of the file. */
export function keyOf({ id, status, time, text }: Alert): string {
  return `${id} ${status} ${time} ${text}`;
}

/** Records the configured channels. Any other loses its record, which is told to those that remain. */
export function recordChannels(before: AlertState, channels: readonly ChannelEntry[], time: Time): AlertState {
  const labels = Object.fromEntries(channels.map(({ label, identity }) => [label, identity]));
  const kept = <T>(record: Record<string, T>): Record<string, T> =>
    Object.fromEntries(Object.entries(record).filter(([label]) => label in labels));
  const removed = Object.keys({ ...before.channels, ...before.outbox })
    .filter((label) => !(label in labels))
    .filter((label) => label in before.channels || before.outbox[label]?.length);
  const news = removed.map(
    (label): News => ({ condition: channelRemoved(label, before.outbox[label]), status: 'event', time }),
  );
  return enqueue(
    { ...before, channels: labels, outbox: kept(before.outbox), failing: kept(before.failing) },
    channels,
    news,
  );
}

export function channelRemoved(label: string, backlog: readonly Alert[] = []): Condition {
  const lost = backlog.length > 0 ? [`It never got ${plural(backlog.length, 'alert')}:`, ...titlesOf(backlog)] : [];
  return {
    kind: 'configure',
    subject: 'crawlgate',
    severity: 'warning',
    title: 'crawlgate: alert channel removed',
    lines: [`The configuration no longer has ${label}.`, ...lost],
  };
}

function titlesOf(alerts: readonly Alert[]): string[] {
  const titles = alerts.slice(-MOST_TITLES).map(({ time, title }) => `${minuteOf(time)}  ${title}`);
  return alerts.length > MOST_TITLES ? [...titles, 'The log has the earlier ones.'] : titles;
}

function append(alertState: AlertState, channels: readonly ChannelEntry[], news: readonly News[]): AlertState {
  news.forEach(logNews);
  const outbox = { ...alertState.outbox };
  for (const { label, channel, changes } of channels) {
    if (!channel.send) continue;
    const wanted = news.filter(({ condition }) => changes || condition.kind !== 'change');
    const alerts = (channel.forPeople ? byCause(wanted) : wanted).map(({ condition, status, time }) =>
      toAlert(condition, status, time),
    );
    outbox[label] = [...(outbox[label] ?? []), ...alerts];
  }
  return { ...alertState, outbox };
}

/** The field of a log record that names an alert's subject. For any other kind it is `source`. */
const SUBJECT_FIELDS: Partial<Record<Alert['kind'], string>> = {
  exporter: 'exporter',
  abandoned: 'exporter',
  drift: 'exporter',
  retire: 'exporter',
  channel: 'channel',
  undelivered: 'channel',
};

function logNews({ condition, status }: News): void {
  const { kind, subject, severity, variant } = condition;
  const about = subject === 'crawlgate' ? {} : { [SUBJECT_FIELDS[kind] ?? 'source']: subject };
  const digest = kind === 'held' ? variant?.slice(0, 64) : undefined;
  log(severity, textOf(condition), { kind, status, digest, ...about });
}
