import { plural } from '../base/text.js';
import type { Time } from '../base/time.js';
import type { JournalEntry } from '../state/journal.js';
import type { Gap } from './periods.js';

const GAPS: Record<Gap['reason'], (subject?: string) => string> = {
  'before-journal': () => 'the journal had not begun',
  'new-journal': () => 'the journal was begun anew after the state was damaged or lost',
  'no-definitions': () => 'the journal did not yet record what each list was made of',
  clock: () => "the host's clock was set back, so the journal's times do not settle what was in force",
  lost: (lists) => `no snapshot explains what the exporters still held of ${lists}`,
  lagging: (target) => `the exporter ${target} had missed a change, and may have kept it`,
  drift: (target) => `someone else had put it in a set of the exporter ${target}, at some time in between`,
  abandoned: (place) => `${place} were no longer updated, and may have kept it`,
};

const ACTIONS: Record<JournalEntry['action'], string> = {
  first: 'First snapshot',
  accept: 'Accepted',
  hold: 'Held',
  release: 'Hold ended',
  approve: 'Approved',
  rollback: 'Rolled back',
  recover: 'Recovered',
  lose: 'Snapshot lost',
  adopt: 'Taken from an export',
  drift: 'Drift',
  lag: 'Change not exported',
  resume: 'Export resumed',
  retire: 'List removed',
  forget: 'Cleared',
  configure: 'Configured',
};

/** Every sentence of the page, and those that the terminal shares with it. */
export const ENGLISH = {
  title: 'Allowlist history',
  actions: ACTIONS,
  headings: {
    findings: 'Summary',
    chart: 'Size of the lists',
    decisions: 'Decisions by people',
    holds: 'Held changes',
    drift: 'Drift',
    changes: 'Every change',
    start: 'Lists at the start',
    end: 'Lists at the end',
    chain: 'Integrity of the record',
  },
  columns: {
    line: 'Line',
    time: 'Time',
    action: 'Action',
    subject: 'Source or exporter',
    source: 'Source',
    exporter: 'Exporter',
    who: 'Who',
    why: 'Why',
    outcome: 'Outcome',
    details: 'Details',
    list: 'List',
    sources: 'Sources',
    exporters: 'Exporters',
    ipv4: 'IPv4 prefixes',
    ipv6: 'IPv6 prefixes',
  },
  units: { ipv4: 'IPv4 addresses', ipv6: 'IPv6 /64 networks' },
  summary: (host: string, since: string, until: string, zone: string): string =>
    `Host ${host}, from ${since} to ${until}. Times are in ${zone}.`,
  made: (time: string, folder: string): string => `Made by crawlgate on ${time}, from the state in ${folder}.`,
  intact: (lines: number, files: number): string =>
    `The record is intact: the journal's ${plural(lines, 'line')} and ${plural(files, 'stored file')} match their hashes.`,
  damaged: 'The record is damaged, so this page can show no history.',
  head: (line: number): string => `The journal's head is line ${line}, with this hash:`,
  limits:
    'To rule out a rewrite of the whole journal, compare that hash with the "Journal head" lines in the system log. ' +
    'The journal shows what was put in force and exported, and not whether a firewall rule used it.',
  counts: (changes: number, approvals: number, rollbacks: number): string =>
    `${plural(changes, 'snapshot')} came into force, with ${plural(approvals, 'approval')} and ${plural(rollbacks, 'rollback')} here or at a hub.`,
  holds: (held: number, open: number): string =>
    held === 0
      ? 'No change was held.'
      : `${plural(held, 'change was', 'changes were')} held, and ${open || 'none'} remained so at the end.`,
  drift: (times: number): string =>
    times === 0 ? 'No drift was recorded.' : `A set or file was found altered ${plural(times, 'time')}.`,
  gap: ({ from, until, reason, subject }: Gap, show: (time: Time) => string): string => {
    const why = GAPS[reason](subject);
    if (from && until) return `Unknown from ${show(from)} to ${show(until)}: ${why}.`;
    if (from) return `Unknown from ${show(from)} on: ${why}.`;
    return until ? `Unknown before ${show(until)}: ${why}.` : `Unknown: ${why}.`;
  },
  lagging: (target: string): string => `The exporter ${target} had missed a change, and may have held an older list.`,
  abandoned: (place: string): string => `No longer updated, and left as they were: ${place}.`,
  definition: (list: string, sources: string): string => `List ${list}: ${sources}.`,
  delivery: (target: string, lists: string): string => `Exporter ${target}: ${lists}.`,
  mirror: (place: string, keys: string): string => `Mirror ${place}: ${keys ? `signed by key ${keys}` : 'unsigned'}.`,
  settings: (source: string, values: string): string => `Source ${source}: ${values}.`,
  live: 'applied to the firewall',
  onBehalf: (name: string): string => `for ${name}`,
  atHub: 'at the hub',
  noReason: 'No reason was given.',
  stillHeld: 'Still held',
  replaced: 'Replaced by a newer file',
  origin: (origin: string): string => `From ${origin}`,
  unknown: 'Unknown. The summary says why.',
  noLists: 'No list was in force.',
  none: 'None is recorded.',
  changesNote:
    "Prefixes are as published, against the source's snapshot before. Those of a held change are not applied.",
  listsNote: 'Prefixes are merged, as the exporters got them.',
};

export type Words = typeof ENGLISH;
