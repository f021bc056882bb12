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

const memorySchema = z.object({
  /** The hash of the last journal entry looked at. */
  announced: z.string().nullable(),
  /** The last alert of each standing condition. */
  active: z.array(
    alertSchema.pick({ id: true, kind: true, subject: true, title: true, time: true }).extend({ variant: z.string() }),
  ),
  /** What each channel has yet to take, oldest first. */
  outbox: z.record(z.string(), z.array(alertSchema)),
});

export type Memory = z.output<typeof memorySchema>;

const EMPTY: Memory = { announced: null, active: [], outbox: {} };

/** What could not be saved, by folder. A full disk must neither silence the daemon nor make it repeat itself. */
const unsaved = new Map<string, Memory>();

/** It has a file of its own, so that damaged state can still be alerted. Losing it costs a repeated alert. */
export function readMemory(stateDir: string): Memory {
  const kept = unsaved.get(stateDir);
  if (kept) return kept;
  const path = join(stateDir, 'alerts.json');
  try {
    const text = readIfPresent(path)?.toString();
    const memory = text === undefined ? EMPTY : parseJsonAs(memorySchema, text);
    if (memory) return memory;
    throw new Error(`${path} is damaged`);
  } catch (error) {
    log('warning', `Alerts may repeat: ${messageOf(error)}.`);
    unsaved.set(stateDir, EMPTY);
    return EMPTY;
  }
}

export function updateMemory(stateDir: string, change: (memory: Memory) => Memory): Promise<Memory> {
  return lockedIfPossible(stateDir, 'alerts', () => {
    const before = readMemory(stateDir);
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
    return await withLock(stateDir, name, () => {
      started = true;
      return work();
    });
  } catch (error) {
    if (started) throw error;
    return work();
  }
}
