import { dirname, relative, resolve } from 'node:path';
import type { Config } from '../config/load.js';
import type { Target } from '../exporters/target.js';
import type { Place, RecordedTarget } from '../state/journal.js';
import { recordedDir } from '../state/state-file.js';

type Folders = Pick<Config, 'file' | 'stateDir'>;

/** A target as the journal records it. */
export function recordOf(config: Folders, { label, exporter, dir, apply, lists, options }: Target): RecordedTarget {
  const table = exporter.setsFile && (options as { table?: string }).table;
  return {
    label,
    type: exporter.type,
    dir: portableDir(config, dir),
    apply,
    ...(table && { table }),
    lists: [...lists],
  };
}

/** Starts with ./ where configuration, state and exports move together, as a checkout does from runner to runner. */
function portableDir(config: Folders, dir: string): string {
  const inState = recordedDir(config, dir);
  const base = config.file && dirname(config.file);
  const together = base && [dir, config.stateDir].every((path) => `${path}/`.startsWith(`${base}/`));
  return together && inState === dir ? `./${relative(base, dir)}` : inState;
}

export function folderOf({ file, stateDir }: Folders, { dir }: RecordedTarget): string {
  return resolve(file && dir.startsWith('./') ? dirname(file) : stateDir, dir);
}

/** What a target keeps current: its files, and its live sets or else the table that its file fills. */
export function placesOf(config: Folders, target: RecordedTarget): Place[] {
  const { label, type, apply, table } = target;
  const place = (kind: Place['kind'], words: string): Place => ({ label, kind, place: words, target });
  const files = place('files', `the ${type} files in ${folderOf(config, target)}`);
  if (apply) return [files, place('sets', `the live ${type} sets${table ? ` in the table ${table}` : ''}`)];
  return table ? [files, place('table', `the sets in the table ${table}`)] : [files];
}

/** Whether a target keeps this place current. */
export function keeps(config: Folders, target: RecordedTarget, { kind, target: owner }: Place): boolean {
  if (target.type !== owner.type) return false;
  if (kind === 'files') return folderOf(config, target) === folderOf(config, owner);
  return target.table === owner.table && (kind === 'table' || target.apply);
}
