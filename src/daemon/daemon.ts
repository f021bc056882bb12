import { EventEmitter, on } from 'node:events';
import { toAlert } from '../alerts/alert.js';
import { channelRemoved } from '../alerts/outbox.js';
import { messageOf } from '../base/errors.js';
import { log, setLogFormat } from '../base/system/log.js';
import type { Clock } from '../base/time.js';
import { checkNamedFiles } from '../config/check.js';
import { BLANK, type Config, type ConfigFlags, loadConfig } from '../config/load.js';
import { announceRefusal, configRefused } from '../health/refusal.js';
import { type Scheduler, startScheduler } from './scheduler.js';
import { answerReload, feedWatchdog, notifySystemd } from './systemd.js';

/** Why a reload is tried, and what follows if the file is refused. */
const RELOADS = {
  SIGHUP: 'The old configuration stays in force.',
  outdated: 'A command has acted on a newer one than the daemon has, so the daemon updates nothing.',
};

/** Runs until SIGTERM or SIGINT. SIGHUP reloads the configuration. */
export async function runDaemon(flags: ConfigFlags, clock: Clock): Promise<void> {
  const inbox = new EventEmitter();
  const signals = on(inbox, 'signal');
  for (const name of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(name, () => inbox.emit('signal', name));
  const start = (config: Config): Scheduler => startScheduler(config, clock, () => inbox.emit('signal', 'outdated'));

  const first = await loadFirst(flags, clock);
  setLogFormat(first.log);
  log('info', `Started, with the schedule "${first.schedule}" (UTC) and the state in ${first.stateDir}.`);
  await notifySystemd('READY=1', 'STATUS=Running the first pass');
  let scheduler = start(first);
  const stopFeeding = feedWatchdog(() => scheduler.overdueBy());

  for await (const [signal] of signals) {
    if (signal !== 'SIGHUP' && signal !== 'outdated') break;
    const cause: keyof typeof RELOADS = signal;
    let config: Config;
    try {
      config = await loadConfig(flags);
      checkReload(scheduler.config, config);
      // A command that has acted on the file has made do without them, and so must the daemon.
      if (cause === 'SIGHUP') requireNamedFiles(config);
    } catch (error) {
      if (cause === 'SIGHUP') answerReload(messageOf(error));
      await scheduler.alert({ failures: [configRefused(error, RELOADS[cause], 'Correct the file and reload.')] });
      continue;
    }
    if (cause === 'SIGHUP') answerReload('');
    await scheduler.end();
    await tellRemovedChannels(scheduler.config, config, clock);
    setLogFormat(config.log);
    log('notice', 'Configuration reloaded.');
    scheduler = start(config);
  }
  stopFeeding();
  await scheduler.end();
  log('info', 'Stopped.');
}

async function loadFirst(flags: ConfigFlags, clock: Clock): Promise<Config> {
  try {
    return await loadConfig(flags);
  } catch (error) {
    const delivered = await announceRefusal(error, flags, clock);
    // systemd restarts the service unless it exits 2, as a refused file makes it. So it exits 1 while an alert waits.
    throw !delivered && process.env.NOTIFY_SOCKET ? new Error(messageOf(error)) : error;
  }
}

/** A file that was emptied or cut short is often still valid. */
function checkReload(old: Config, next: Config): void {
  if (next.blank && !old.blank) throw new Error(`${next.file}: ${BLANK}`);
  if (next.stateDir !== old.stateDir)
    throw new Error(`It would move the state from ${old.stateDir} to ${next.stateDir}, which takes a restart.`);
}

function requireNamedFiles(config: Config): void {
  const { faults, unchecked } = checkNamedFiles(config);
  const lines = [...faults, ...unchecked].map((line) => `${config.file}: ${line}`);
  if (lines.length > 0) throw new Error(lines.join('\n'));
}

/** A channel's last message, since only the old configuration can reach it. The next pass tells the log and the rest. */
async function tellRemovedChannels(old: Config, next: Config, clock: Clock): Promise<void> {
  const removed = old.channels.filter(({ label }) => !next.channels.some((kept) => kept.label === label));
  await Promise.allSettled(
    removed.map(({ channel, options, label }) =>
      channel.send?.(toAlert(channelRemoved(label), 'event', clock()), options, { network: old.network }),
    ),
  );
}
