import { resolve } from 'node:path';
import type { Clock } from '../base/time.js';
import { type Config, type ConfigFlags, loadConfig, SYSTEM_CONFIG } from '../config/load.js';
import { findHome } from '../config/salvage.js';
import { EXPORTERS } from '../exporters/registry.js';
import type { Target } from '../exporters/target.js';
import { recordedConfiguration } from '../state/configuration.js';
import type { RecordedTarget } from '../state/journal.js';
import { withLock } from '../state/lock.js';
import { emptyState, readState, type State } from '../state/state.js';
import { readStateFile } from '../state/state-file.js';
import { applyPlan } from './apply.js';
import { deliver } from './deliver.js';
import type { Outcome } from './outcome.js';
import { folderOf } from './places.js';
import { makePlan, startPlan } from './plan.js';
import { NO_DECISION } from './survey.js';

/** The boot waits for this. */
const LOCK_WAIT_SECONDS = 5;

/**
 * Exports from the state alone. A ruleset loads right after this, and fails whole if one of its sets is missing, so
 * whatever goes wrong, the sets are filled before the fault is reported. There is no network yet: the next pass alerts.
 */
export async function restore(flags: ConfigFlags, clock: Clock): Promise<Outcome> {
  let config: Config | undefined;
  try {
    const loaded = await loadConfig(flags);
    config = loaded;
    return await withLock(loaded.stateDir, 'state', { waitSeconds: LOCK_WAIT_SECONDS }, async () => {
      const plan = await startPlan(loaded, readState(loaded), NO_DECISION, clock());
      const { state, outcome } = await applyPlan(plan, true);
      await recreateAbandoned(loaded, state, clock);
      return outcome;
    });
  } catch (error) {
    // The fault to report is the first one.
    config ??= await recordedConfig(flags).catch(() => undefined);
    await fillSets(config, clock);
    throw error;
  } finally {
    await prepareRulesets(config);
  }
}

/** The sets just made must not be in the way of the ruleset. One that fails anyway is alerted by the next pass. */
async function prepareRulesets(config: Config | undefined): Promise<void> {
  for (const target of config?.targets ?? []) {
    if (target.apply) await target.exporter.setsFile?.ruleset?.prepareLoad(target).catch(() => {});
  }
}

/** With no lock and no record, so it replaces no file. Where the state cannot be read, the targets' own files serve. */
async function fillSets(config: Config | undefined, clock: Clock): Promise<void> {
  if (!config) return;
  const plan = async (read: (config: Config) => State): ReturnType<typeof makePlan> => {
    const state = read(config);
    return makePlan({ ...config, lists: recordedLists(config, state) }, state, NO_DECISION, clock());
  };
  const { targets } = await plan(readState).catch(() => plan(emptyState));
  await Promise.all(
    targets.map((target) => deliver({ ...target, files: target.files.filter(({ action }) => action === 'create') })),
  );
}

/** Each list as the journal defines it, since a new definition cannot be recorded now. One that it lacks is pending. */
function recordedLists({ lists }: Config, state: State): Config['lists'] {
  const recorded = new Map(Object.entries(recordedConfiguration(state).lists));
  return recorded.size === 0 ? lists : new Map([...recorded].filter(([name]) => lists.has(name)));
}

/** Rules may still name the sets of an exporter that has left. Where they are gone, they come back from its file. */
async function recreateAbandoned(config: Config, state: State, clock: Clock): Promise<void> {
  const left = recordedConfiguration(state).abandoned.flatMap(({ kind, target }) => (kind === 'sets' ? target : []));
  if (left.length === 0) return;
  const { targets } = await makePlan(
    { ...config, lists: new Map(), targets: liveTargets(config, left) },
    emptyState(config),
    NO_DECISION,
    clock(),
  );
  await Promise.all(
    targets.map((plan) => deliver({ ...plan, files: [], sets: plan.sets.filter(({ action }) => action === 'create') })),
  );
}

function liveTargets(config: Config, recorded: readonly RecordedTarget[]): Target[] {
  return recorded.flatMap((target): Target[] => {
    const { type, table, label, apply, lists } = target;
    const exporter = EXPORTERS.get(type);
    const options = exporter?.options?.parse(table ? { table } : {}) ?? {};
    return exporter && apply ? [{ label, apply, lists, exporter, options, dir: folderOf(config, target) }] : [];
  });
}

/** The lists and the built-in live targets that were last in force, in place of a configuration that cannot be used. */
async function recordedConfig(flags: ConfigFlags): Promise<Config> {
  const defaults = await loadConfig({ stateDir: findHome(flags).stateDir });
  let state: State;
  try {
    state = readState(defaults);
  } catch (error) {
    const stateFile = readStateFile(defaults);
    if (!stateFile) throw error;
    state = { ...emptyState(defaults), stateFile };
  }
  const recorded = recordedConfiguration(state);
  const config = { ...defaults, file: resolve(flags.config ?? SYSTEM_CONFIG) };
  return { ...config, lists: new Map(Object.entries(recorded.lists)), targets: liveTargets(config, recorded.targets) };
}
