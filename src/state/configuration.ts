import { join, resolve } from 'node:path';
import { readIfPresent } from '../base/system/files.js';
import type { JournalEntry, RecordedTarget } from './journal.js';
import { standingOf } from './replay.js';
import type { State } from './state.js';

/** What each list was made of and which targets got it, as the journal last recorded. */
export type Configuration = Pick<
  Extract<JournalEntry, { action: 'configure' }>,
  'lists' | 'targets' | 'abandoned' | 'settings'
>;

export function recordedConfiguration(state: State): Configuration {
  return standingOf(state.entries).configuration ?? fromStateFile(state);
}

/** A journal of format 1, or one begun anew by `recover`, has no such entry. The record of deliveries stands in. */
function fromStateFile({ home, stateFile }: State): Configuration {
  const targets = Object.entries(stateFile.targets).map(([key, { lists, sets }]): RecordedTarget => {
    const [, type = '', dir = ''] = /^(\S+) (.*)$/.exec(key) ?? [];
    const declared = type === 'nftables' && readIfPresent(join(resolve(home.stateDir, dir), 'sets.nft'));
    const table = /^(?:add )?table (\S+ \S+)/m.exec(String(declared))?.[1];
    return { label: type, type, dir, apply: Object.keys(sets).length > 0, ...(table && { table }), lists };
  });
  const lists = Object.entries(stateFile.lists).filter(([name]) => targets.some(({ lists }) => lists.includes(name)));
  return { lists: Object.fromEntries(lists), targets, abandoned: [] };
}
