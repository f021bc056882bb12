import { messageOf } from '../base/errors.js';
import type { Network } from '../base/net/network.js';
import { log } from '../base/system/log.js';
import { oneLine } from '../base/text.js';
import type { Clock, Time } from '../base/time.js';
import type { Alert } from './alert.js';
import { type AlertState, lockedIfPossible, type Queued, readAlertState, updateAlertState } from './alert-state.js';
import { type ChannelEntry, RefusedAlert, SEND_SECONDS } from './channel.js';
import { dequeue, giveUp, keyOf } from './outbox.js';

interface SendOptions {
  stateDir: string;
  network: Network;
  channels: readonly ChannelEntry[];
}

/** What came of one round through a channel's outbox. Each list is in the order of the attempts. */
interface Round {
  taken: Queued[];
  /** The receiver answered that it will not have these. */
  refused: Queued[];
  /** Any other failure says nothing about the alert. */
  failed: Queued[];
  /** Why the first attempt that went wrong did so. */
  cause?: string;
}

/** A round ends after so many failures, or once it has had one and has lasted so long. */
const MOST_FAILURES = 3;
const LONGEST_ROUND = 1.5 * SEND_SECONDS * 1000;

/** Empties each channel's outbox, side by side. True if every alert went. */
export async function sendAlerts(config: SendOptions, clock: Clock, signal?: AbortSignal): Promise<boolean> {
  const { stateDir, channels } = config;
  const lock = { waitSeconds: 3 * SEND_SECONDS, signal };
  const empty = async (entry: ChannelEntry): Promise<boolean> =>
    !readAlertState(stateDir).outbox[entry.label]?.length ||
    lockedIfPossible(stateDir, `alerts-${entry.label}`, lock, () => drain(config, entry, clock, signal));
  const emptied = await Promise.all(channels.map(empty));
  if (emptied.every(Boolean)) return true;
  // What one channel has given up is now news for those that work.
  await Promise.all(channels.filter((_, index) => emptied[index]).map(empty));
  return false;
}

/** Pings every heartbeat. True if each was taken. */
export async function sendHeartbeats(config: SendOptions, clock: Clock, signal?: AbortSignal): Promise<boolean> {
  const { stateDir, network, channels } = config;
  const beats = channels.map(async ({ channel, options, label }) => {
    if (!channel.beat) return true;
    const cause = await channel.beat(options, { network, signal }).then(() => undefined, causeOf);
    if (signal?.aborted) return false;
    if (cause) log('error', `${label}: not delivered: ${cause}.`, { channel: label });
    await updateAlertState(stateDir, (alertState) => noteAttempt(alertState, label, cause, clock()));
    return !cause;
  });
  return (await Promise.all(beats)).every(Boolean);
}

/** An alert is given up only when the receiver refuses it, and takes a later one. Every other alert waits. */
async function drain(config: SendOptions, entry: ChannelEntry, clock: Clock, signal?: AbortSignal): Promise<boolean> {
  const { stateDir, network, channels } = config;
  const { channel, options, label } = entry;
  const queue = readAlertState(stateDir).outbox[label] ?? [];
  const send = async (alert: Alert): Promise<void> => channel.send?.(alert, options, { network, signal });
  const { taken, refused, failed, cause } = await sendRound(queue, send, signal);

  const newestTaken = queue.findLastIndex((alert) => taken.includes(alert));
  const givenUp = refused.filter((alert) => queue.indexOf(alert) < newestTaken);
  const isEmptied = taken.length + givenUp.length === queue.length;
  if (!isEmptied && !signal?.aborted)
    log('error', `${label}: not delivered: ${cause}. It will be sent again.`, { channel: label });
  await updateAlertState(stateDir, (before) => {
    const counted = countFailures(dequeue(before, label, taken), label, failed);
    const after = giveUp(
      counted,
      channels,
      label,
      givenUp,
      'It refused what follows, and took a later alert.',
      clock(),
    );
    return signal?.aborted ? after : noteAttempt(after, label, taken.length > 0 ? undefined : cause, clock());
  });
  return taken.length === queue.length;
}

async function sendRound(
  queue: readonly Queued[],
  send: (alert: Alert) => Promise<void>,
  signal: AbortSignal | undefined,
): Promise<Round> {
  const round: Round = { taken: [], refused: [], failed: [] };
  const deadline = performance.now() + LONGEST_ROUND;
  for (let next = queue[0]; next && !signal?.aborted; next = nextToTry(queue, round)) {
    const { attempts: _, ...alert } = next;
    try {
      await send(alert);
      round.taken.push(next);
    } catch (error) {
      round.cause ??= causeOf(error);
      if (error instanceof RefusedAlert) round.refused.push(next);
      else round.failed.push(next);
      if (round.failed.length === MOST_FAILURES || performance.now() > deadline) break;
    }
  }
  return round;
}

/**
 * The oldest alert. After a failure it is the one that has failed least, so that a few which always fail hold up no
 * other. Alerts with one id keep their order: a recovery never overtakes its alert.
 */
function nextToTry(queue: readonly Queued[], { taken, refused, failed }: Round): Queued | undefined {
  const open = queue.filter((alert) => !taken.includes(alert) && !refused.includes(alert));
  if (failed.length === 0) return open[0];
  return open
    .filter((alert) => alert === open.find(({ id }) => id === alert.id) && !failed.includes(alert))
    .sort((a, b) => (a.attempts ?? 0) - (b.attempts ?? 0))[0];
}

function countFailures(alertState: AlertState, label: string, failed: readonly Alert[]): AlertState {
  const keys = new Set(failed.map(keyOf));
  const queue = (alertState.outbox[label] ?? []).map((alert) =>
    keys.has(keyOf(alert)) ? { ...alert, attempts: (alert.attempts ?? 0) + 1 } : alert,
  );
  return { ...alertState, outbox: { ...alertState.outbox, [label]: queue } };
}

function noteAttempt(alertState: AlertState, label: string, cause: string | undefined, now: Time): AlertState {
  const { [label]: before, ...others } = alertState.failing;
  if (!cause) return { ...alertState, failing: others };
  return { ...alertState, failing: { ...others, [label]: { since: before?.since ?? now, last: now, cause } } };
}

function causeOf(error: unknown): string {
  return oneLine(messageOf(error), 300) || 'it failed';
}
