import { messageOf } from '../base/errors.js';
import { writeAtomic } from '../base/system/files.js';
import { log } from '../base/system/log.js';
import { run } from '../base/system/run.js';

/**
 * Before release 246, a busy systemd drops a message whose sender has already exited. So the daemon says again that
 * it is ready, at these seconds, and feeds the watchdog several times a period.
 */
const READY_AGAIN = [1, 3, 10, 30, 60];
const FEEDS_A_PERIOD = 8;

/** Tells systemd, if it is listening. */
export async function notifySystemd(...assignments: string[]): Promise<void> {
  if (!process.env.NOTIFY_SOCKET) return;
  if (assignments.includes('READY=1')) {
    for (const seconds of READY_AGAIN) setTimeout(() => send(['READY=1']), seconds * 1000).unref();
  }
  await send(assignments);
}

/** Node cannot open a datagram socket of the Unix kind, so systemd's own program does. */
async function send(assignments: readonly string[]): Promise<void> {
  await run('systemd-notify', assignments, { timeoutSeconds: 10 }).catch((error) => {
    log('warning', `Could not notify systemd: ${messageOf(error)}.`);
  });
}

/** The unit's ExecReload waits for this file, and fails unless it is empty. systemd itself takes no answer to a reload. */
export function answerReload(refusal: string): void {
  const path = process.env.CRAWLGATE_RELOAD_ANSWER;
  try {
    if (path) writeAtomic(path, refusal && `${refusal}\n`);
  } catch (error) {
    log('warning', `Could not answer the reload: ${messageOf(error)}.`);
  }
}

/** Feeds the watchdog, if there is one, for as long as no work has been overdue for a quarter of its period. */
export function feedWatchdog(overdueBy: () => number): () => void {
  const period = Number(process.env.WATCHDOG_USEC) / 1000;
  if (!(period > 0)) return () => {};
  const timer = setInterval(() => {
    if (overdueBy() < period / 4) void notifySystemd('WATCHDOG=1');
    else log('error', 'A pass seems to hang. The watchdog is not fed, and will restart the service.');
  }, period / FEEDS_A_PERIOD);
  return () => clearInterval(timer);
}
