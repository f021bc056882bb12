import { quote } from '../base/text.js';
import type { Clock } from '../base/time.js';
import type { Config } from '../config/load.js';
import { setNames } from '../exporters/sets.js';
import { recordedConfiguration } from '../state/configuration.js';
import { targetKey } from '../state/state-file.js';
import { type RunResult, reconcile } from './pass.js';
import { decideBlockIsMeant } from './rules/watch.js';
import type { PassDecision, Survey } from './survey.js';

/** Clears what a list or an exporter has left behind: the list's empty sets, or the alert about the exporter. */
export function forget(config: Config, clock: Clock, name: string): Promise<RunResult> {
  return reconcile(config, clock, 'command', (survey) => decideForgetting(survey, name));
}

export function forgetBlocked(config: Config, clock: Clock, list: string): Promise<RunResult> {
  return reconcile(config, clock, 'command', (survey) => decideBlockIsMeant(survey, list));
}

async function decideForgetting(survey: Survey, name: string): Promise<PassDecision> {
  const { config, state } = survey;
  const places = recordedConfiguration(state).abandoned.filter(({ label }) => label === name);
  const deliveries = Object.entries(state.stateFile.targets);
  const isRetired = deliveries.some(([, { retired }]) => retired.includes(name));
  if (places.length === 0 && !isRetired)
    throw new Error(
      `${quote(name)} is not a removed list whose sets are still kept, nor an exporter that is no longer updated.`,
    );

  if (isRetired) await checkUnused(survey, name);

  const configured = config.targets.map((target) => targetKey(config, target));
  const isDropped = (key: string): boolean =>
    !configured.includes(key) && key.startsWith(`${name.replace(/#\d+$/, '')} `);
  const targets = deliveries
    .filter(([key]) => !isDropped(key))
    .map(([key, delivery]) => [key, { ...delivery, retired: delivery.retired.filter((list) => list !== name) }]);
  const reasons = [
    ...(isRetired ? [`The sets of ${name} are no longer declared.`] : []),
    ...places.map(({ place }) => `A person has seen to ${place}.`),
  ];
  return {
    events: [{ action: 'forget', target: name, reasons }],
    update: { targets: Object.fromEntries(targets) },
    results: {},
    isRepair: true,
    forgotten: name,
  };
}

/** A rule that names a missing set fails its whole ruleset at the next boot. */
async function checkUnused({ config, holdings }: Survey, list: string): Promise<void> {
  const leaving = setNames(list);
  for (const target of config.targets) {
    const { setsFile } = target.exporter;
    const { retired, saved } = holdings(target);
    if (!setsFile || !retired().includes(list)) continue;
    const staying = saved().filter(({ name }) => !leaving.includes(name));
    const use = await setsFile.neededBy(
      leaving,
      String(setsFile.render(staying, target.options)[setsFile.name]),
      target,
    );
    if (use) throw new Error(`${list} is not forgotten, because ${use}. Remove that rule, from the saved rules too.`);
  }
}
