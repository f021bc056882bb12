import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { realPath } from '../../base/system/files.js';
import { run } from '../../base/system/run.js';
import { isEnabled, isRunning, readUnit, readUnits, type Unit } from '../../base/system/units.js';
import { type Config, SYSTEM_CONFIG } from '../../config/load.js';
import { FIREWALL_SERVICES, firewallRemedy, type ReloadUnit, reloadRemedy, reloadUnitsOf } from '../../health/units.js';
import { sudoOf } from '../../sync/rules/targets.js';
import { type Finding, ok, type Report } from './finding.js';

const CRON_FILES = ['/etc/crontab', '/var/spool/cron', ...['d', 'hourly', 'daily'].map((name) => `/etc/cron.${name}`)];

/** Whether a cron job or a systemd timer names the program. */
async function isScheduled(): Promise<boolean> {
  const found = await Promise.allSettled([
    run('grep', ['-rqs', '^[^#]*crawlgate', '/dev/null', ...CRON_FILES.filter((path) => existsSync(path))]),
    run('systemctl', ['list-timers', '--no-legend']).then((timers) => timers.includes('crawlgate') || Promise.reject()),
  ]);
  return found.some(({ status }) => status === 'fulfilled');
}

async function checkDaemon(unit: Unit, sudo: string): Promise<Report> {
  const [running, enabled] = [isRunning(unit), isEnabled(unit)];
  if (running && enabled) return ok('it runs, and starts at boot');
  if (!running && !enabled && (await isScheduled()))
    return { status: 'note', message: 'it is off, and a cron job or a timer names crawlgate' };
  const message = running
    ? 'it is disabled, so it will not start after a reboot'
    : `it is not running (${unit.ActiveState}${enabled ? '' : ', and disabled'}), so nothing updates the lists`;
  const unmask = unit.UnitFileState === 'masked' ? `${sudo}systemctl unmask crawlgate && ` : '';
  return { status: 'problem', message, fix: `${unmask}${sudo}systemctl enable --now crawlgate` };
}

/** A command from a shell has no sandbox, so it can fill a folder that the service will never update. */
function checkSandbox({ stateDir, targets, metricsFile }: Config, unit: Unit): Report[] {
  if (unit.ProtectSystem !== 'strict' || !(isRunning(unit) || isEnabled(unit))) return [];
  const words = (text: string): string[] => text.match(/\S+/g) ?? [];
  const writable = [
    ...words(unit.StateDirectory).map((name) => join('/var/lib', name)),
    ...words(unit.ReadWritePaths).map((path) => path.replace(/^[-+]+/, '')),
  ].map((path) => join(realPath(path), '/'));
  const folders = new Set([stateDir, ...targets.map(({ dir }) => dir), ...(metricsFile ? [dirname(metricsFile)] : [])]);
  return [...folders]
    .filter((folder) => !writable.some((path) => join(realPath(folder), '/').startsWith(path)))
    .map((folder) => ({
      status: 'failed',
      message: `its sandbox does not let it write ${folder}`,
      fix: 'Add that folder to ReadWritePaths=: see "Another folder" in docs/exporters.md.',
    }));
}

/** Debian installs nftables.service disabled, so rules that work today may be gone after a reboot. */
async function checkBoot({ targets }: Config, sudo: string): Promise<Report[]> {
  if (!targets.some(({ apply }) => apply)) return [];
  const units = await readUnits(FIREWALL_SERVICES.map((name) => `${name}.service`));
  const faults = FIREWALL_SERVICES.flatMap((name, at): Report[] => {
    const unit = units[at] as Unit;
    if (isEnabled(unit) && unit.ActiveState === 'failed') {
      const fix = firewallRemedy(name, sudo);
      return [{ status: 'failed', message: `${name}.service failed, so this host may be open to anyone`, fix }];
    }
    if (!isRunning(unit) || unit.UnitFileState !== 'disabled') return [];
    const message = `${name}.service is disabled, so its rules will be gone after a reboot`;
    return [{ status: 'problem', message, fix: `${sudo}systemctl enable ${name}` }];
  });
  if (faults.length > 0 || units.some(isEnabled)) return faults;
  const fix = 'Unless something else loads your rules at boot, enable one: see docs/install.md.';
  return [{ status: 'note', message: 'no firewall service is enabled', fix }];
}

/** A server keeps the lists that it last loaded, however current the files are. */
async function checkReload(reloadUnit: ReloadUnit, sudo: string): Promise<Report> {
  const { server, unit } = reloadUnit;
  if ((await readUnit(`${unit}.service`)).ActiveState === 'failed') {
    return {
      status: 'failed',
      message: `the last one failed, so ${server} may still use old lists`,
      fix: reloadRemedy(reloadUnit, sudo),
    };
  }
  if (isRunning(await readUnit(`${unit}.path`))) return ok('it follows each change of the files');
  const fix = `${sudo}systemctl enable --now ${unit}.path`;
  return { status: 'note', message: `crawlgate does not reload ${server} when its files change`, fix };
}

/** The systemd service and the units around it, on a host that has one for this configuration. */
export async function checkService(config: Config): Promise<Finding[]> {
  const unit = await readUnit('crawlgate.service');
  // A masked unit shows no command.
  const isMasked = config.file === SYSTEM_CONFIG && unit.UnitFileState === 'masked';
  if (!isMasked && !unit.ExecStart.includes(` ${config.file} `)) return [];
  const sudo = sudoOf(config);
  const checks: Record<string, Report[]> = {
    daemon: [await checkDaemon(unit, sudo), ...checkSandbox(config, unit)],
    boot: await checkBoot(config, sudo),
  };
  for (const each of reloadUnitsOf(config)) checks[`${each.server} reload`] = [await checkReload(each, sudo)];
  return Object.entries(checks).flatMap(([check, reports]) => reports.map((report) => ({ check, ...report })));
}
