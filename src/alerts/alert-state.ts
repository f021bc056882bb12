import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { messageOf } from '../errors.js';
import { parseJsonAs } from '../state/journal.js';
import { withLock } from '../state/lock.js';
import { readIfPresent, writeAtomic } from '../system/files.js';
import { log } from '../system/log.js';
import { jsonText } from '../text.js';
import { alertSchema } from './alert.js';

const alertStateSchema = z.object({
  /** The hash of the last journal entry looked at. */
  announced: z.string().nullable(),
  /** The last alert of each standing condition. */
  active: z.array(
    alertSchema.pick({ id: true, kind: true, subject: true, title: true, time: true }).extend({ variant: z.string() }),
  ),
  /** What each channel has yet to take, oldest first. */
  outbox: z.record(z.string(), z.array(alertSchema)),
});

export type AlertState = z.output<typeof alertStateSchema>;

const EMPTY: AlertState = { announced: null, active: [], outbox: {} };

/** What could not be saved, by folder. A full disk must neither silence the daemon nor make it repeat itself. */
const unsaved = new Map<string, AlertState>();

/** It has a file of its own, so that damaged state can still be alerted. Losing it costs a repeated alert. */
export function readAlertState(stateDir: string): AlertState {
  const kept = unsaved.get(stateDir);
  if (kept) return kept;
  const path = join(stateDir, 'alerts.json');
  try {
    const text = readIfPresent(path)?.toString();
    const alertState = text === undefined ? EMPTY : parseJsonAs(alertStateSchema, text);
    if (alertState) return alertState;
    throw new Error(`${path} is damaged`);
  } catch (error) {
    log('warning', `Alerts may repeat: ${messageOf(error)}.`);
    unsaved.set(stateDir, EMPTY);
    return EMPTY;
  }
}

export function updateAlertState(
  stateDir: string,
  change: (alertState: AlertState) => AlertState,
): Promise<AlertState> {
  return lockedIfPossible(stateDir, 'alerts', () => {
    const before = readAlertState(stateDir);
    const after = change(before);
    try {
      if (unsaved.has(stateDir) || !isDeepStrictEqual(before, after))
        writeAtomic(join(stateDir, 'alerts.json'), jsonText(after));
      unsaved.delete(stateDir);
    } catch {
      unsaved.set(stateDir, after);
    }
    return after;
  });
}

/** An alert sent twice is better than none, so a lock that cannot be had does not stop the work. */
export async function lockedIfPossible<T>(stateDir: string, name: string, work: () => T | Promise<T>): Promise<T> {
  let started = false;
  try {
    return await withLock(stateDir, name, { waitSeconds: 15 }, () => {
      started = true;
      return work();
    });
  } catch (error) {
    if (started) throw error;
    return work();
  }
}
