import { isDeepStrictEqual } from 'node:util';
import type { Config } from '../config/load.js';
import type { Outlet } from '../config/outlets.js';
import { messageOf } from '../errors.js';
import { log } from '../system/log.js';
import { oneLine } from '../text.js';
import type { Alert } from './alert.js';
import { lockedIfPossible, readMemory, updateMemory } from './memory.js';

/** Empties the outbox, and after a good pass pings the heartbeats. Each channel goes its own pace. True if all went. */
export async function sendAlerts(config: Config, goodPass: boolean, signal?: AbortSignal): Promise<boolean> {
  const sent = config.outlets.map(async (outlet) => {
    try {
      if (goodPass) await outlet.channel.beat?.(outlet.options, { network: config.network, signal });
      await drain(config, outlet, signal);
      return true;
    } catch (error) {
      const later = outlet.channel.send ? ' It will be sent again.' : '';
      if (!signal?.aborted) log('error', `${outlet.label}: not delivered: ${oneLine(messageOf(error), 300)}.${later}`);
      return false;
    }
  });
  return (await Promise.all(sent)).every(Boolean);
}

async function drain(
  { stateDir, network }: Config,
  { channel, options, label }: Outlet,
  signal?: AbortSignal,
): Promise<void> {
  const queue = (): Alert[] => readMemory(stateDir).outbox[label] ?? [];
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
      await updateMemory(stateDir, (memory) => {
        const left = memory.outbox[label]?.filter((alert) => !sent.some((done) => isDeepStrictEqual(done, alert)));
        return { ...memory, outbox: { ...memory.outbox, [label]: left ?? [] } };
      });
    }
  });
}
