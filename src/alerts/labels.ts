import { join } from 'node:path';
import * as z from 'zod';
import { readIfPresent } from '../base/system/files.js';

export const ALERTS_FILE = 'alerts.json';

/** The identity of each channel or target, by its label. */
export type Labels = Record<string, string>;

const labels = z.record(z.string(), z.string()).default({});
export const labelsSchema = z.object({ channels: labels, targets: labels });

/** What each label stood for in the last configuration. For a command that needs no more, a fault in the file is no news. */
export function readLabels(stateDir: string): z.output<typeof labelsSchema> {
  try {
    return labelsSchema.parse(JSON.parse(String(readIfPresent(join(stateDir, ALERTS_FILE)))));
  } catch {
    return { channels: {}, targets: {} };
  }
}

/**
 * Numbers the labels of one type from its second use: `text`, `text#2`. Records are kept by label, so an entry keeps
 * the one it had. An entry that is not known takes over from one of its type that is gone, as after a correction.
 */
export function assignLabels<T extends { label: string }>(
  entries: readonly T[],
  identityOf: (entry: T) => string,
  known: Labels,
): T[] {
  const unclaimed = new Set(Object.keys(known));
  const claim = (type: string, identity?: string): string | undefined => {
    const ofType = [...unclaimed].filter((label) => label.replace(/#\d+$/, '') === type);
    const label = identity === undefined ? ofType[0] : ofType.find((label) => known[label] === identity);
    if (label) unclaimed.delete(label);
    return label;
  };
  const used = new Set(Object.keys(known));
  const create = (type: string): string => {
    let label = type;
    for (let number = 2; used.has(label); number++) label = `${type}#${number}`;
    used.add(label);
    return label;
  };
  const kept = entries.map((entry) => claim(entry.label, identityOf(entry)));
  return entries.map((entry, index) => ({ ...entry, label: kept[index] ?? claim(entry.label) ?? create(entry.label) }));
}
