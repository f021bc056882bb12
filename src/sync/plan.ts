import { textOf } from '../alerts/alert.js';
import type { Config } from '../config/load.js';
import { messageOf, UnreadableError } from '../errors.js';
import type { AllowList } from '../exporters/exporter.js';
import { namedSets } from '../exporters/sets.js';
import type { SourceView } from '../exporters/source-view.js';
import type { Target } from '../exporters/target.js';
import { advance, type State } from '../state/state.js';
import { type Delivery, targetKey } from '../state/state-file.js';
import { conditionsOf } from '../status/health.js';
import { filledLists, isLost } from '../status/lists.js';
import { sourceViews } from '../status/source-views.js';
import { oneLine } from '../text.js';
import type { Time } from '../time.js';
import { compareFiles, compareSets, type FilePlan, type SetPlan } from './compare.js';
import type { PassDecision, SourceResult } from './decide.js';

/** Everything that one operation will do. `--dry-run` prints it, and `applyPlan` carries it out. */
export interface Plan {
  time: Time;
  before: State;
  after: State;
  sources: Record<string, SourceResult>;
  targets: TargetPlan[];
  /** The feeds that are stale or have moved, which no source's status shows. */
  warnings: string[];
}

export interface TargetPlan {
  target: Target;
  /** What it was last given. */
  last: Delivery;
  retired: string[];
  /** Lists that wait for a snapshot. */
  pending: string[];
  files: FilePlan[];
  sets: SetPlan[];
  alsoLost?: string | undefined;
  /** Why part or all of it could not be planned. */
  fault?: { unread: boolean; reason: string };
}

export const NO_DECISION: PassDecision = { events: [], results: {} };

/** Reads every target, and compares it with what the state will hold after the decision. It writes nothing. */
export async function makePlan(config: Config, before: State, decision: PassDecision, time: Time): Promise<Plan> {
  const decided = advance(before, decision, time);
  const lists = filledLists(config, decided);
  const views = sourceViews(config, decided);
  const filled = Object.fromEntries([...lists.values()].map(({ name, sources }) => [name, [...sources]]));
  const after = { ...decided, stateFile: { ...decided.stateFile, lists: { ...decided.stateFile.lists, ...filled } } };
  const targets = await Promise.all(config.targets.map((target) => planTarget(config, after, target, lists, views)));
  const warnings = conditionsOf(config, after, time)
    .filter(({ kind }) => kind === 'stale' || kind === 'moved')
    .map((condition) => textOf(condition).replaceAll('\n', ' '));
  return { time, before, after, sources: decision.results, targets, warnings };
}

async function planTarget(
  config: Config,
  state: State,
  target: Target,
  filled: ReadonlyMap<string, AllowList>,
  sources: readonly SourceView[],
): Promise<TargetPlan> {
  const { exporter, options } = target;
  const last = state.stateFile.targets[targetKey(config, target)] ?? {
    lists: [],
    retired: [],
    files: {},
    sets: {},
    status: 'waiting',
  };
  const lists = target.lists.flatMap((name) => filled.get(name) ?? []);
  const pending = target.lists.filter((name) => !filled.has(name));
  const retired = [...last.retired, ...last.lists].filter((name) => !target.lists.includes(name));
  const plan: TargetPlan = { target, last, retired, pending, files: [], sets: [] };
  if (pending.length > 0 && !exporter.partial) return plan;

  const context = { time: state.stateFile.lastPass, sources, pending, retired };
  try {
    // While a list is pending, a file that is not rendered, or that may still hold a lost list, is better than none.
    const written = pending.length > 0 ? [] : Object.keys(last.files);
    const frozen = pending.some((name) => isLost(config, state, name));
    plan.files = compareFiles(target.dir, exporter.render(lists, options, context), written).filter(
      ({ name, action }) => !frozen || action === 'create' || exporter.volatile?.includes(name),
    );
    if (target.apply && exporter.live) {
      const sets = namedSets(lists, context);
      const reading = await exporter.live.read(sets, options);
      plan.sets = compareSets(sets, reading);
      plan.alsoLost = reading.alsoLost;
    }
  } catch (error) {
    plan.fault = { unread: error instanceof UnreadableError, reason: oneLine(messageOf(error), 600) };
  }
  return plan;
}
