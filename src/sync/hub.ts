// The hub's side of a signed mirror. The gateway's is in follow.ts.
import { hostname } from 'node:os';
import { join } from 'node:path';
import { readIfPresent } from '../base/system/files.js';
import { shortDigest } from '../base/text.js';
import { minuteOf, type Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import type { Target } from '../exporters/target.js';
import { approveCommand } from '../health/source-conditions.js';
import { isAhead } from '../sources/feed.js';
import { type HubStep, MANIFEST, type Manifest, parseManifest } from '../sources/manifest.js';
import { hasOwnSnapshot, isDecision, sourceHistory } from '../state/source-history.js';
import { currentFeed, type State } from '../state/state.js';
import { isSameStep, lacksDecision } from './follow.js';

export function isSignedMirror({ exporter, options }: Target): boolean {
  return exporter.type === 'mirror' && 'keyFile' in (options as object);
}

/** What a hub says of its snapshots. Its time of issue always advances, even if the clock has been set back. */
export function issueManifest(config: Config, state: State, now: Time): Manifest {
  const { manifestSigned: last } = state.stateFile;
  // A time far ahead was noted by a wrong clock, and gateways have refused it.
  const wasSetBack = last && last >= now && !isAhead(last, now);
  const issued = wasSetBack ? new Date(Date.parse(last) + 1).toISOString() : now;
  const sources = config.sources.flatMap(({ name, addresses }) => {
    const feed = currentFeed(state, name);
    const current = sourceHistory(state.entries, name).stack.at(-1);
    if (!feed || !current || addresses || hasOwnSnapshot(state.entries, name)) return [];
    const lastRead = state.stateFile.sources[name]?.lastRead ?? current.time;
    const { file, digest } = feed;
    return [[name, { file, digest, lastRead, vouched: current.vouched, history: stepsOf(state, name) }]];
  });
  return { schemaVersion: 1, issued, hub: hostname(), sources: Object.fromEntries(sources) };
}

function stepsOf({ entries }: State, source: string): HubStep[] {
  return sourceHistory(entries, source).timeline.flatMap((snapshot) => {
    const { action, digest, time, actor, by, reason, inherited } = snapshot;
    return inherited ?? { action, digest, time, ...(isDecision(snapshot) && { actor, by, reason }) };
  });
}

/**
 * Throws if the target is a signed mirror that is newer than the state, as after the state was restored from a backup.
 * Its manifest can only stop an export here, so its signature is not checked, and a repair needs no key.
 */
export function checkMirror(config: Config, state: State, target: Target): void {
  const bytes = isSignedMirror(target) && readIfPresent(join(target.dir, MANIFEST));
  const manifest = bytes ? parseManifest(bytes) : undefined;
  const faults = config.sources.flatMap(({ name, addresses }) => {
    const missed = !addresses && missedStep(stepsOf(state, name), manifest?.sources[name]?.history ?? []);
    if (!missed) return [];
    const step = `${name} lacks the ${missed.action} of ${minuteOf(missed.time)}, which put ${shortDigest(missed.digest)} in force.`;
    return `${step} ${remedy(config, state, name, missed)}`;
  });
  if (faults.length === 0) return;
  throw new Error(`the mirror is newer than the state, as after a restore from a backup. ${faults.join('; ')}`);
}

/** The command that repeats the lost step, or failing that one that overrules it. */
function remedy(config: Config, { entries }: State, source: string, missed: HubStep): string {
  const { stack, held } = sourceHistory(entries, source);
  const [current, previous] = [stack.at(-1), stack.at(-2)];
  const same = [current, held].find((snapshot) => snapshot?.digest === missed.digest);
  if (same) return `To repeat it: ${approveCommand(config, source, same)}`;
  if (current && previous?.digest === missed.digest) {
    return `To repeat it: ${config.adminCommand} rollback ${source} ${shortDigest(current.digest)}`;
  }
  const other = held ?? current;
  return other ? `To overrule it: ${approveCommand(config, source, other)}` : 'Approve its next snapshot';
}

/** The step in the mirror that the state's own steps would undo. */
function missedStep(own: readonly HubStep[], mirrored: readonly HubStep[]): HubStep | undefined {
  const decision = mirrored.findLast(isDecision);
  if (decision && lacksDecision(own, decision)) return decision;
  // Where only routine changes were lost, the next download makes up for them.
  const [served, current] = [mirrored.at(-1), own.at(-1)];
  if (!served || own.some((step) => isSameStep(step, served))) return undefined;
  const hasCaughtUp = current && (current.digest === served.digest || current.time >= served.time);
  return hasCaughtUp ? undefined : served;
}
