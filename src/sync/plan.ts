import { textOf } from '../alerts/alert.js';
import type { Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import { assessState } from '../health/assess.js';
import { viewOf } from '../health/source-views.js';
import { filledLists } from '../state/lists.js';
import { advance, type State } from '../state/state.js';
import { adoptExports } from './adopt.js';
import { configureEvents } from './configure.js';
import { isSignedMirror, issueManifest } from './hub.js';
import { type PlanBasis, planTarget, type TargetPlan } from './plan-target.js';
import { unusedTables } from './rules/watch.js';
import { type Decide, type SourceResult, surveyOf } from './survey.js';

/** Everything that one operation will do. `--dry-run` prints it, and `applyPlan` carries it out. */
export interface Plan<Targets = TargetPlan[]> extends PlanBasis {
  time: Time;
  sources: Record<string, SourceResult>;
  targets: Targets;
  abandoned: string[];
  /** What no source's or target's status shows, such as a stale feed. */
  warnings: string[];
}

/** A plan whose targets are still being read, each at its own pace. */
export type StartedPlan = Plan<Promise<TargetPlan>[]>;

/** Decides, then compares every target with what the state will hold. It writes nothing. */
export async function startPlan(
  config: Config,
  before: State,
  decide: Decide,
  time: Time,
  { signs = true } = {},
): Promise<StartedPlan> {
  const found = surveyOf(config, before, time);
  const survey = { ...found, state: await adoptExports(found) };
  const decision = await decide(survey);
  const { isRepair = false, forgotten } = decision;
  const decided = advance(survey.state, decision, time);
  const lists = filledLists(config, decided);
  const manifest =
    signs && !isRepair && config.targets.some(isSignedMirror) ? issueManifest(config, decided, time) : undefined;
  const update = {
    lists: Object.fromEntries([...lists].map(([name, { sources }]) => [name, [...sources]])),
    configDigest: config.digest,
    ...(manifest && { manifestSigned: manifest.issued }),
  };
  const events = configureEvents(
    config,
    survey.state,
    lists,
    decision.update?.lastPass !== undefined,
    await unusedTables(survey),
  );
  const after = advance(decided, { events, update }, time);

  const { conditions, fitness } = assessState(config, after, time);
  const warnings = conditions
    .filter(({ kind }) => ['stale', 'moved', 'quiet', 'abandoned'].includes(kind))
    .map((condition) => textOf(condition).replaceAll('\n', ' '));
  const abandoned = conditions.filter(({ kind }) => kind === 'abandoned').map(({ subject }) => subject);
  const context = { ...viewOf(config, after), fitness, manifest };
  const plan = {
    config,
    time,
    before,
    after,
    sources: decision.results,
    isRepair,
    forgotten,
    lists,
    context,
    abandoned,
    warnings,
  };
  return { ...plan, targets: config.targets.map((target) => planTarget(plan, target, survey.holdings(target))) };
}

/** The same, once every target has been read. It is for looking, so it signs nothing. */
export async function makePlan(config: Config, before: State, decide: Decide, time: Time): Promise<Plan> {
  const plan = await startPlan(config, before, decide, time, { signs: false });
  return { ...plan, targets: await Promise.all(plan.targets) };
}
