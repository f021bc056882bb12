import { EventEmitter, on } from 'node:events';
import type { Condition } from '../alerts/alert.js';
import { messageOf } from '../base/errors.js';
import { log, setLogFormat } from '../base/system/log.js';
import type { Clock } from '../base/time.js';
import { BLANK, type Config, type ConfigFlags, loadConfig } from '../config/load.js';
import { startScheduler } from './scheduler.js';
import { feedWatchdog, notifySystemd } from './systemd.js';

/** Runs until SIGTERM or SIGINT. SIGHUP reloads the configuration. */
export async function runDaemon(flags: ConfigFlags, clock: Clock): Promise<void> {
  const inbox = new EventEmitter();
  const signals = on(inbox, 'signal');
  for (const name of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(name, () => inbox.emit('signal', name));
  const reload = (): void => void inbox.emit('signal', 'outdated');

  const first = await loadConfig(flags);
  setLogFormat(first.log);
  log('info', `Started, with the schedule "${first.schedule}" (UTC) and the state in ${first.stateDir}.`);
  await notifySystemd('READY=1', 'STATUS=Running the first pass');
  let scheduler = startScheduler(first, clock, reload);
  const stopFeeding = feedWatchdog(() => scheduler.overdueBy());

  for await (const [signal] of signals) {
    if (signal !== 'SIGHUP' && signal !== 'outdated') break;
    try {
      const config = checkReload(scheduler.config, await loadConfig(flags));
      const notices = droppedChannels(scheduler.config, config);
      if (notices.length > 0) await scheduler.alert({ notices });
      await scheduler.end();
      setLogFormat(config.log);
      log('notice', 'Configuration reloaded.');
      scheduler = startScheduler(config, clock, reload);
    } catch (error) {
      const lines = [
        ...messageOf(error).split('\n'),
        signal === 'SIGHUP'
          ? 'The old configuration stays in force.'
          : 'A command has acted on a newer one than the daemon has, so the daemon updates nothing.',
        'Correct the file and reload.',
      ];
      await scheduler.alert({
        failures: [
          {
            kind: 'config',
            subject: 'crawlgate',
            severity: 'error',
            title: 'crawlgate: configuration refused',
            lines,
            variant: lines.join(),
          },
        ],
      });
    }
  }
  stopFeeding();
  await scheduler.end();
  log('info', 'Stopped.');
}

/** A file that was emptied or cut short is often still valid. */
function checkReload(old: Config, next: Config): Config {
  if (next.blank && !old.blank) throw new Error(`${next.file}: ${BLANK}`);
  if (next.stateDir === old.stateDir) return next;
  throw new Error(`It would move the state from ${old.stateDir} to ${next.stateDir}, which takes a restart.`);
}

/** A channel's last message, since it would not hear of its own removal otherwise. */
function droppedChannels(old: Config, next: Config): Condition[] {
  const dropped = old.channels
    .map(({ label }) => label)
    .filter((label) => !next.channels.some((kept) => kept.label === label));
  const lines = [`The reloaded configuration no longer has ${dropped.join(', ')}.`];
  return dropped.length > 0
    ? [
        {
          kind: 'configure',
          subject: 'crawlgate',
          severity: 'warning',
          title: 'crawlgate: alert channel removed',
          lines,
        },
      ]
    : [];
}
