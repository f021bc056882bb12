import { EventEmitter, on } from 'node:events';
import { type ConfigFlags, loadConfig } from '../config/load.js';
import { messageOf } from '../errors.js';
import { log } from '../system/log.js';
import type { Clock } from '../time.js';
import { startScheduler } from './scheduler.js';
import { feedWatchdog, notifySystemd } from './systemd.js';

/** Runs until SIGTERM or SIGINT. SIGHUP reloads the configuration. */
export async function runDaemon(flags: ConfigFlags, clock: Clock): Promise<void> {
  const inbox = new EventEmitter();
  const signals = on(inbox, 'signal');
  for (const name of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(name, () => inbox.emit('signal', name));

  const first = await loadConfig(flags);
  log('info', `Started, with the schedule "${first.schedule}" (UTC) and the state in ${first.stateDir}.`);
  await notifySystemd('READY=1', 'STATUS=Running the first pass');
  let scheduler = startScheduler(first, clock);
  const stopFeeding = feedWatchdog(() => scheduler.overdueBy());

  for await (const [signal] of signals) {
    if (signal !== 'SIGHUP') break;
    try {
      const config = await loadConfig(flags);
      await scheduler.end();
      log('notice', 'Configuration reloaded.');
      scheduler = startScheduler(config, clock);
    } catch (error) {
      const lines = [
        ...messageOf(error).split('\n'),
        'The old configuration stays in force. Correct the file and reload: a restart would fail.',
      ];
      scheduler.complain({
        kind: 'config',
        subject: 'crawlgate',
        severity: 'error',
        title: 'crawlgate: configuration refused',
        lines,
        variant: lines.join(),
      });
    }
  }
  stopFeeding();
  await scheduler.end();
  log('info', 'Stopped.');
}
