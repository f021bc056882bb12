import { accessSync, constants, existsSync, readlinkSync, statfsSync } from 'node:fs';
import type { Condition } from '../alerts/alert.js';
import { passFailure } from '../alerts/alert-state.js';
import { codeOf } from '../base/errors.js';
import { between, HOUR, minuteOf, type Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import type { StateFile } from '../state/state-file.js';

type Daemon = NonNullable<StateFile['daemon']>;

/** Time for a slow pass to finish. */
const GRACE = HOUR;

function pidNamespace(): string {
  return existsSync('/proc/self/ns/pid') ? readlinkSync('/proc/self/ns/pid') : '';
}

export function thisDaemon(nextPass: Time | null): Daemon {
  return { pid: process.pid, pidNamespace: pidNamespace(), nextPass };
}

/** Why a daemon runs no passes; undefined if it does. One in another container is judged by its schedule alone. */
export function daemonFault({ pid, pidNamespace: namespace, nextPass }: Daemon, now: Time): string | undefined {
  try {
    if (namespace === pidNamespace()) process.kill(pid, 0);
  } catch (error) {
    if (codeOf(error) === 'ESRCH') return `The daemon, process ${pid}, has stopped.`;
  }
  return nextPass && between(nextPass, now) > GRACE
    ? `The daemon's pass of ${minuteOf(nextPass)} has not run.`
    : undefined;
}

/** Whether passes have stopped. With no daemon their schedule is not known, so `validForHours` is the limit. */
export function overdue(
  { validForHours, adminCommand }: Config,
  { lastPass, daemon }: StateFile,
  now: Time,
): Condition[] {
  const condition = (title: string, ...lines: string[]): Condition[] => [
    { kind: 'overdue', subject: 'crawlgate', severity: 'warning', title: `crawlgate: ${title}`, lines },
  ];
  if (!lastPass) return condition('no pass has run', `Run: ${adminCommand} sync`);
  const late = Math.abs(between(lastPass, now)) > validForHours * HOUR;
  const fault = daemon ? daemonFault(daemon, now) : late && `The limit is ${validForHours} hours (validForHours).`;
  if (!fault) return [];
  const remedy = daemon
    ? 'Start the service again. If cron has taken over, its next pass clears this.'
    : 'Check the cron job or the service.';
  return condition('pass overdue', `The last pass ran at ${minuteOf(lastPass)}. ${fault}`, remedy);
}

/** A disk that takes no write cannot have recorded a failure either. */
export function unwritable(stateDir: string): Condition[] {
  const condition = (fault: string): Condition[] => [
    {
      ...passFailure(`The disk of ${stateDir} is ${fault}, so no pass can be recorded.`),
      title: 'crawlgate: state cannot be written',
    },
  ];
  try {
    const { blocks, bavail, files, ffree } = statfsSync(stateDir);
    if ((blocks > 0 && bavail === 0) || (files > 0 && ffree === 0)) return condition('full');
    accessSync(stateDir, constants.W_OK);
  } catch (error) {
    if (codeOf(error) === 'EROFS') return condition('read-only');
  }
  return [];
}
