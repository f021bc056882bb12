import { closeSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { messageOf } from '../base/errors.js';
import { parseJsonAs } from '../base/json.js';
import { openOrCreate, readIfPresent, removeFile, writeAtomic } from '../base/system/files.js';
import { log } from '../base/system/log.js';
import { jsonText } from '../base/text.js';
import { type LockOptions, withLock } from '../state/lock.js';
import { alertSchema, type Condition, conditionSchema } from './alert.js';
import { ALERTS_FILE, labelsSchema } from './labels.js';

const time = z.iso.datetime();

const queuedSchema = alertSchema.extend({ attempts: z.int().optional() });

const alertStateSchema = z.object({
  /** The hash of the last journal entry looked at. */
  announced: z.string().nullable(),
  /** The last alert of each standing condition. */
  active: z.array(
    alertSchema.pick({ id: true, kind: true, subject: true, title: true, time: true }).extend({ variant: z.string() }),
  ),
  /** Failures that the state itself cannot record, such as a pass that could not write it. */
  failures: z.array(conditionSchema).default([]),
  ...labelsSchema.shape,
  /** Where the last configuration put the metrics. */
  metricsDir: z.string().optional(),
  /** What each channel has yet to take, oldest first. */
  outbox: z.record(z.string(), z.array(queuedSchema)),
  /** The channels that have taken nothing since their first failed attempt. */
  failing: z.record(z.string(), z.object({ since: time, last: time, cause: z.string() })).default({}),
});

/** It has a file of its own, so that damaged state can still be alerted. */
export type AlertState = z.output<typeof alertStateSchema>;
/** An alert in an outbox, with the number of its failed attempts. */
export type Queued = z.output<typeof queuedSchema>;

const EMPTY_ALERT_STATE: AlertState = {
  announced: null,
  active: [],
  failures: [],
  channels: {},
  targets: {},
  outbox: {},
  failing: {},
};

/** An empty file, which even a full disk takes. It tells other processes that a failure could not be saved. */
const MARKER = 'alerts.unsaved';

/** What could not be saved, by folder. A full disk must neither silence the daemon nor make it repeat itself. */
const unsaved = new Map<string, AlertState>();

export function readAlertState(stateDir: string): AlertState {
  const kept = unsaved.get(stateDir);
  if (kept) return kept;
  const saved = readSaved(stateDir);
  return existsSync(join(stateDir, MARKER))
    ? withUnsavedFailure(saved, `cannot write ${join(stateDir, ALERTS_FILE)}`)
    : saved;
}

function readSaved(stateDir: string): AlertState {
  const path = join(stateDir, ALERTS_FILE);
  try {
    const text = readIfPresent(path)?.toString();
    const alertState = text === undefined ? EMPTY_ALERT_STATE : parseJsonAs(alertStateSchema, text);
    if (alertState) return alertState;
    throw new Error(`${path} is damaged`);
  } catch (error) {
    log('warning', `Alerts may repeat, and any that were waiting are only in the log: ${messageOf(error)}.`);
    unsaved.set(stateDir, EMPTY_ALERT_STATE);
    return EMPTY_ALERT_STATE;
  }
}

/** An operation that could not run, or not to its end. */
export function passFailure(error: unknown): Condition {
  return {
    kind: 'pass',
    subject: 'crawlgate',
    severity: 'error',
    title: 'crawlgate: pass failed',
    lines: messageOf(error).split('\n'),
  };
}

function withUnsavedFailure(alertState: AlertState, cause: string): AlertState {
  if (alertState.failures.some(({ kind }) => kind === 'pass')) return alertState;
  const failure = passFailure(`Its result could not be written down: ${cause}.\nFree the disk, and see the log.`);
  return { ...alertState, failures: [...alertState.failures, failure] };
}

/** Whether the file has this alert state already, given what was read. */
export function isSaved(stateDir: string, read: AlertState, alertState: AlertState): boolean {
  return !unsaved.has(stateDir) && !existsSync(join(stateDir, MARKER)) && isDeepStrictEqual(read, alertState);
}

export function updateAlertState(
  stateDir: string,
  change: (alertState: AlertState) => AlertState,
): Promise<AlertState> {
  return lockedIfPossible(stateDir, 'alerts', { waitSeconds: 3 }, () => {
    const before = readAlertState(stateDir);
    const after = change(before);
    const marker = join(stateDir, MARKER);
    if (isSaved(stateDir, before, after)) return after;
    try {
      writeAtomic(join(stateDir, ALERTS_FILE), jsonText(after));
      if (existsSync(marker)) removeFile(marker);
      unsaved.delete(stateDir);
    } catch (error) {
      unsaved.set(stateDir, withUnsavedFailure(after, messageOf(error)));
      leaveMarker(marker);
    }
    return unsaved.get(stateDir) ?? after;
  });
}

function leaveMarker(path: string): void {
  try {
    closeSync(openOrCreate(path, 0o644));
  } catch {
    // The disk is read-only or out of inodes, which `readHealth` sees for itself.
  }
}

/** An alert sent twice is better than none, so a lock that cannot be had does not stop the work. */
export async function lockedIfPossible<T>(
  stateDir: string,
  name: string,
  options: LockOptions,
  work: () => T | Promise<T>,
): Promise<T> {
  let started = false;
  try {
    return await withLock(stateDir, name, options, () => {
      started = true;
      return work();
    });
  } catch (error) {
    if (started) throw error;
    return work();
  }
}
