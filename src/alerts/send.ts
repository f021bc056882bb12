import { messageOf } from '../base/errors.js';
import type { Network } from '../base/net/network.js';
import { log } from '../base/system/log.js';
import { oneLine } from '../base/text.js';
import type { Clock } from '../base/time.js';
import type { Alert } from './alert.js';
import { type AlertState, lockedIfPossible, readAlertState, updateAlertState } from './alert-state.js';
import { BusyError, type ChannelEntry, SEND_SECONDS } from './channel.js';

interface SendOptions {
  stateDir: string;
  network: Network;
  channels: readonly ChannelEntry[];
}

type Queued = AlertState['outbox'][string][number];

/** A channel is taken to be down after so many refusals in a row. */
const MOST_REFUSALS = 3;

/** Empties each channel's outbox, side by side. True if every alert went. */
export async function sendAlerts(config: SendOptions, clock: Clock, signal?: AbortSignal): Promise<boolean> {
  const { outbox } = readAlertState(config.stateDir);
  const waiting = config.channels.filter(({ label }) => outbox[label]?.length);
  const lock = { waitSeconds: 3 * SEND_SECONDS, signal };
  const sent = waiting.map((entry) =>
    lockedIfPossible(config.stateDir, `alerts-${entry.label}`, lock, () => drain(config, entry, clock, signal)),
  );
  return (await Promise.all(sent)).every(Boolean);
}

/** Pings every heartbeat. True if each was taken. */
export async function sendHeartbeats(config: SendOptions, clock: Clock, signal?: AbortSignal): Promise<boolean> {
  const { stateDir, network, channels } = config;
  const beats = channels.map(async ({ channel, options, label }) => {
    if (!channel.beat) return true;
    const cause = (await attempt(channel.beat(options, { network, signal })))?.cause;
    if (signal?.aborted) return false;
    if (cause) log('error', `${label}: not delivered: ${cause}.`, { channel: label });
    await updateAlertState(stateDir, (alertState) => noteAttempt(alertState, label, cause, clock));
    return !cause;
  });
  return (await Promise.all(beats)).every(Boolean);
}

/** A delivery's failure, or undefined if it went. */
async function attempt(delivery: Promise<void> | undefined): Promise<{ cause: string; isBusy: boolean } | undefined> {
  return delivery?.then(
    () => undefined,
    (error) => ({ cause: oneLine(messageOf(error), 300) || 'it failed', isBusy: error instanceof BusyError }),
  );
}

function noteAttempt(alertState: AlertState, label: string, cause: string | undefined, clock: Clock): AlertState {
  const { [label]: before, ...others } = alertState.failing;
  const now = clock();
  return {
    ...alertState,
    failing: cause ? { ...others, [label]: { since: before?.since ?? now, last: now, cause } } : others,
  };
}

function keyOf({ id, status, time, text }: Alert): string {
  return `${id} ${status} ${time} ${text}`;
}

/**
 * The oldest alert, or after a refusal the least tried, since a receiver may refuse one alert for ever. Alerts with
 * one id keep their order, and wait behind one that has been refused only once.
 */
function nextToTry(queue: readonly Queued[], refused: readonly Queued[]): Queued | undefined {
  if (refused.length === 0) return queue[0];
  const blocked = refused.filter(({ attempts }) => !attempts).map(({ id }) => id);
  return queue
    .filter((alert) => !blocked.includes(alert.id) && alert === queue.find(({ id }) => id === alert.id))
    .sort((a, b) => (a.attempts ?? 0) - (b.attempts ?? 0))[0];
}

/** An alert is given up when it is refused for a second time, and the channel then takes another. */
async function drain(
  config: SendOptions,
  { channel, options, label }: ChannelEntry,
  clock: Clock,
  signal?: AbortSignal,
): Promise<boolean> {
  const { stateDir, network } = config;
  const deadline = performance.now() + 1.5 * SEND_SECONDS * 1000;
  const queue = [...(readAlertState(stateDir).outbox[label] ?? [])];
  const [taken, refused]: [Queued[], Queued[]] = [[], []];
  let givenUp: Queued[] = [];
  let cause: string | undefined;
  for (let refusals = 0; refusals < MOST_REFUSALS && !signal?.aborted; ) {
    const next = nextToTry(queue, refused);
    if (!next || (refusals > 0 && performance.now() > deadline)) break;
    queue.splice(queue.indexOf(next), 1);
    const { attempts: _, ...alert } = next;
    const failure = await attempt(channel.send?.(alert, options, { network, signal }));
    cause ??= failure?.cause;
    // A busy receiver's refusal counts as a first one, however many came before.
    (failure ? refused : taken).push(failure?.isBusy ? alert : next);
    if (!failure) givenUp = refused.filter(({ attempts }) => attempts);
    refusals = failure ? refusals + 1 : 0;
  }

  for (const { title } of givenUp)
    log('error', `${label}: gave up on "${title}", which it keeps refusing: ${cause}.`, { channel: label });
  if (refused.length > givenUp.length && !signal?.aborted)
    log('error', `${label}: not delivered: ${cause}. It will be sent again.`, { channel: label });
  const [gone, tried] = [new Set([...taken, ...givenUp].map(keyOf)), new Set(refused.map(keyOf))];
  await updateAlertState(stateDir, (alertState) => {
    const left = (alertState.outbox[label] ?? [])
      .filter((alert) => !gone.has(keyOf(alert)))
      .map((alert) => (tried.has(keyOf(alert)) ? { ...alert, attempts: (alert.attempts ?? 0) + 1 } : alert));
    const noted = signal?.aborted
      ? alertState
      : noteAttempt(alertState, label, taken.length > 0 ? undefined : cause, clock);
    return { ...noted, outbox: { ...alertState.outbox, [label]: left } };
  });
  return refused.length === 0;
}
