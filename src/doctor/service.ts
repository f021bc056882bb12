import { existsSync } from 'node:fs';
import { type Config, SYSTEM_CONFIG } from '../config/load.js';
import { run } from '../system/run.js';
import { type Finding, ok, type Report, sudoOf } from './finding.js';

const CRON_FILES = ['/etc/crontab', '/var/spool/cron', ...['d', 'hourly', 'daily'].map((name) => `/etc/cron.${name}`)];

/** Whether a cron job or a systemd timer names the program. */
async function isScheduled(): Promise<boolean> {
  const found = await Promise.allSettled([
    run('grep', ['-rqs', '^[^#]*crawlgate', '/dev/null', ...CRON_FILES.filter((path) => existsSync(path))]),
    run('systemctl', ['list-timers', '--no-legend']).then((timers) => timers.includes('crawlgate') || Promise.reject()),
  ]);
  return found.some(({ status }) => status === 'fulfilled');
}

async function judgeUnit(unit: string, sudo: string): Promise<Report> {
  const state = /^ActiveState=(.*)/m.exec(unit)?.[1];
  const [isRunning, isEnabled] = [state === 'active' || state === 'reloading', /^UnitFileState=enabled$/m.test(unit)];
  if (isRunning && isEnabled) return ok('it runs, and starts at boot');
  if (!isRunning && !isEnabled && (await isScheduled())) return ok('it is off, and cron or a timer runs crawlgate');
  const message = isRunning
    ? 'it is disabled, so it will not start after a reboot'
    : `it is not running (${state}${isEnabled ? '' : ', and disabled'}), so nothing updates the lists`;
  return { status: 'problem', message, fix: `${sudo}systemctl enable --now crawlgate` };
}

/** The systemd service, on a host that has one for this configuration. */
export async function checkService(config: Config): Promise<Finding[]> {
  const properties = '--property=ActiveState,UnitFileState,ExecStart';
  const unit = await run('systemctl', ['show', properties, 'crawlgate.service']).catch(() => '');
  // A masked unit shows no command.
  const isOurs = unit.includes(` ${config.file} `) || (config.file === SYSTEM_CONFIG && unit.includes('=masked'));
  return isOurs ? [{ check: 'daemon', ...(await judgeUnit(unit, sudoOf(config))) }] : [];
}
