import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../errors.js';
import type { Network } from '../net/network.js';
import { log } from '../system/log.js';
import { oneLine } from '../text.js';
import type { Alert } from './alert.js';
import { lockedIfPossible, readAlertState, updateAlertState } from './alert-state.js';
import type { ChannelEntry } from './channel.js';

interface SendOptions {
  stateDir: string;
  network: Network;
  channels: readonly ChannelEntry[];
}

/** Empties the outbox, and after a good pass pings the heartbeats. Each channel goes its own pace. True if all went. */
export async function sendAlerts(config: SendOptions, goodPass: boolean, signal?: AbortSignal): Promise<boolean> {
  const sent = config.channels.map(async (entry) => {
    try {
      if (goodPass) await entry.channel.beat?.(entry.options, { network: config.network, signal });
      await drain(config, entry, signal);
      return true;
    } catch (error) {
      const later = entry.channel.send ? ' It will be sent again.' : '';
      if (!signal?.aborted) log('error', `${entry.label}: not delivered: ${oneLine(messageOf(error), 300)}.${later}`);
      return false;
    }
  });
  return (await Promise.all(sent)).every(Boolean);
}

async function drain(
  { stateDir, network }: SendOptions,
  { channel, options, label }: ChannelEntry,
  signal?: AbortSignal,
): Promise<void> {
  const queue = (): Alert[] => readAlertState(stateDir).outbox[label] ?? [];
  if (queue().length === 0) return;
  await lockedIfPossible(stateDir, `alerts-${label}`, async () => {
    const sent: Alert[] = [];
    try {
      // In order, stopping at the first failure: a recovery must not overtake its alert.
      for (const alert of queue()) {
        signal?.throwIfAborted();
        await channel.send?.(alert, options, { network, signal });
        sent.push(alert);
      }
    } finally {
      await updateAlertState(stateDir, (alertState) => {
        const left = alertState.outbox[label]?.filter((alert) => !sent.some((done) => isDeepStrictEqual(done, alert)));
        return { ...alertState, outbox: { ...alertState.outbox, [label]: left ?? [] } };
      });
    }
  });
}
