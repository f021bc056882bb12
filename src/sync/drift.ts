import { digestOfLines } from '../base/digest.js';
import { cidrsOf, coverageOf, toPrefixes } from '../base/ip/prefix.js';
import { subtract } from '../base/ip/ranges.js';
import { abbreviateList, plural } from '../base/text.js';
import { between, HOUR } from '../base/time.js';
import type { JournalEvent } from '../state/journal.js';
import { feedOf, type State } from '../state/state.js';
import type { SetPlan } from './compare.js';
import type { StartedPlan } from './plan.js';
import type { TargetPlan } from './plan-target.js';

/** Something that undoes every repair would otherwise write two entries and alerts a minute, for ever. */
const MAX_AN_HOUR = 10;
/** Of more entries than this, the journal says only that a set may have held anything. */
const MOST_GAINED = 500;
const EVERYTHING = ['0.0.0.0/0', '::/0'];

/** What someone else did to a target, as opposed to what the ranges did. `atBoot`, sets are expected to be gone. */
export function findDrift(
  after: State,
  { before, time }: StartedPlan,
  plan: TargetPlan,
  atBoot: boolean,
): JournalEvent[] {
  const { target, last, files, sets, alsoLost } = plan;
  const altered = files.filter(
    ({ name, action, hash, foundHash }) =>
      action !== 'keep' && hash && last.files[name] && last.files[name] !== foundHash,
  );
  const moved = sets.filter(({ action, hash }) => action !== 'keep' && hash && !(atBoot && action === 'create'));
  const surplus = sets.flatMap(({ name, removed }) => (last.sets[name] ? removed : []));
  const strangers = neverPublished(after, surplus);
  const reasons = [
    ...(alsoLost && !atBoot && Object.keys(last.sets).length > 0 ? [alsoLost] : []),
    ...altered.map(({ path, action }) => `${path} had been ${action === 'create' ? 'deleted' : 'edited'}.`),
    ...moved.flatMap((set) => describeSet(set, last.sets[set.name])),
    ...(strangers.length > 0 ? [`No source ever published ${abbreviateList(strangers, 50)}.`] : []),
  ];
  if (reasons.length === 0) return [];
  const recent = after.entries.filter(
    (entry) => entry.action === 'drift' && entry.target === target.label && Math.abs(between(entry.time, time)) < HOUR,
  ).length;
  if (recent >= MAX_AN_HOUR) return [];
  if (recent === MAX_AN_HOUR - 1)
    reasons.push(
      `That is ${MAX_AN_HOUR} times in an hour. Repairs go on, but only ${MAX_AN_HOUR} an hour are recorded.`,
    );
  const gained = { since: before.stateFile.lastPass, prefixes: surplus.length > MOST_GAINED ? EVERYTHING : surplus };
  return [{ action: 'drift', target: target.label, reasons, ...(surplus.length > 0 && { gained }) }];
}

/** `delivered` is the digest of what the set was last given. */
function describeSet({ name, action, added, removed, found, hash }: SetPlan, delivered: string | undefined): string[] {
  if (!delivered) return [];
  if (delivered !== hash) {
    // The ranges change in this pass too, so the difference is not all someone's doing.
    const isDelivered = (entries: readonly string[]): boolean => digestOfLines(entries) === delivered;
    const intact = found && (isDelivered(found) || isDelivered(cidrsOf(toPrefixes(coverageOf(found)))));
    return intact ? [] : [`The set ${name} ${found ? 'had been altered' : 'was gone'}.`];
  }
  if (action === 'create') return [`The set ${name} was gone, with its ${plural(added.length, 'entry', 'entries')}.`];
  return [
    ...(added.length > 0 ? [`The set ${name} had lost ${abbreviateList(added, 50)}.`] : []),
    ...(removed.length > 0 ? [`The set ${name} had gained ${abbreviateList(removed, 50)}.`] : []),
  ];
}

function neverPublished(state: State, entries: readonly string[]): string[] {
  let rest = coverageOf(entries);
  // Newest first: an ordinary removal is explained by the last few snapshots.
  for (const entry of state.entries.toReversed()) {
    if (rest.length === 0) break;
    if ('file' in entry && entry.action !== 'hold') rest = subtract(rest, feedOf(state, entry.file).addresses);
  }
  return cidrsOf(toPrefixes(rest));
}
