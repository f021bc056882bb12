import { messageOf } from '../errors.js';
import { log } from '../system/log.js';
import { run } from '../system/run.js';

/** Tells systemd, if it is listening. Node cannot open a datagram socket of the Unix kind, so its helper does. */
export async function notifySystemd(...assignments: string[]): Promise<void> {
  if (!process.env.NOTIFY_SOCKET) return;
  await run('systemd-notify', assignments, { timeoutSeconds: 10 }).catch((error) => {
    log('warning', `Could not notify systemd: ${messageOf(error)}.`);
  });
}

/** Feeds the watchdog, if there is one, for as long as no work has been overdue for a whole interval. */
export function feedWatchdog(overdueBy: () => number): () => void {
  const period = Number(process.env.WATCHDOG_USEC) / 1000;
  if (!(period > 0)) return () => {};
  const interval = period / 4;
  const timer = setInterval(() => {
    if (overdueBy() < interval) void notifySystemd('WATCHDOG=1');
    else log('error', 'A pass seems to hang. The watchdog is not fed, and will restart the service.');
  }, interval);
  return () => clearInterval(timer);
}
