import { EventEmitter, on } from 'node:events';
import { type ConfigFlags, loadConfig } from '../config/load.js';
import { messageOf } from '../errors.js';
import { log } from '../system/log.js';
import type { Clock } from '../time.js';
import { startShift } from './shift.js';
import { feedWatchdog, notifySystemd } from './systemd.js';

/** Runs until SIGTERM or SIGINT. SIGHUP reloads the configuration. */
export async function runDaemon(flags: ConfigFlags, clock: Clock): Promise<void> {
  const inbox = new EventEmitter();
  const signals = on(inbox, 'signal');
  for (const name of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(name, () => inbox.emit('signal', name));

  const first = await loadConfig(flags);
  log('info', `Started, with the schedule "${first.schedule}" (UTC) and the state in ${first.stateDir}.`);
  await notifySystemd('READY=1', 'STATUS=Running the first pass');
  let shift = startShift(first, clock);
  const stopFeeding = feedWatchdog(() => shift.overdueBy());

  for await (const [signal] of signals) {
    if (signal !== 'SIGHUP') break;
    try {
      const config = await loadConfig(flags);
      await shift.end();
      log('notice', 'Configuration reloaded.');
      shift = startShift(config, clock);
    } catch (error) {
      const lines = [
        ...messageOf(error).split('\n'),
        'The old configuration stays in force. Correct the file and reload: a restart would fail.',
      ];
      shift.complain({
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
  await shift.end();
  log('info', 'Stopped.');
}
