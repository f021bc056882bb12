import { isNotInstalled, messageOf, UnreadableError } from '../../base/errors.js';
import type { Config } from '../../config/load.js';

export interface Finding {
  check: string;
  /**
   * `failed`: something does not work. `problem`: it works, but not as meant. `unchecked`: it could not be
   * read or judged. `note`: worth knowing, and no fault.
   */
  status: 'ok' | 'note' | 'unchecked' | 'problem' | 'failed';
  message: string;
  fix?: string;
}

export type Report = Omit<Finding, 'check'>;

export function ok(message: string): Report {
  return { status: 'ok', message };
}

/** Runs one check. What it may not read is never a pass. */
export async function examine(
  check: string,
  fix: string,
  look: () => Report | Report[] | Promise<Report | Report[]>,
): Promise<Finding[]> {
  try {
    return [await look()].flat().map((report) => ({ check, ...report }));
  } catch (error) {
    if (!(error instanceof UnreadableError)) return [{ check, status: 'failed', message: messageOf(error), fix }];
    const remedy = isNotInstalled(error) ? 'Install it.' : 'Run doctor with sudo.';
    return [{ check, status: 'unchecked', message: `could not check: ${error.message}`, fix: remedy }];
  }
}

/** After the state was lost, the first download may be held, and then no pass alone gives a snapshot. */
export function firstSnapshotFix({ command, adminCommand }: Config): string {
  return `${adminCommand} sync\nIf that holds a change: ${command} review`;
}
