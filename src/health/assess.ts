import type { Condition } from '../alerts/alert.js';
import { between, HOUR, MINUTE, minuteOf, type Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import type { Fitness } from '../exporters/exporter.js';
import { isAhead } from '../sources/feed.js';
import { recordedConfiguration } from '../state/configuration.js';
import type { State } from '../state/state.js';
import { type Delivery, targetKey } from '../state/state-file.js';
import { blockedConditions } from './blocked.js';
import { sourceConditions } from './source-conditions.js';

const LONGEST_EXPORT = 5 * MINUTE;

/** The part of health that follows from the configuration and the state alone, so a plan can ask it of a future state. */
export function assessState(config: Config, state: State, now: Time): { conditions: Condition[]; fitness: Fitness } {
  const conditions = [...stateConditions(config, state, now), ...blockedConditions(config, state)];
  return { conditions, fitness: fitnessOf(config, state, conditions, now) };
}

function stateConditions(config: Config, state: State, now: Time): Condition[] {
  const { adminCommand, validForHours } = config;
  const found = config.sources.flatMap((source) => sourceConditions(config, state, source, now));
  const add = (kind: Condition['kind'], subject: string, title: string, lines: string[], variant = ''): void => {
    found.push({
      kind,
      subject,
      severity: kind === 'exporter' ? 'error' : 'warning',
      title: `${subject}: ${title}`,
      lines,
      variant,
    });
  };

  // From a signed mirror, a source counts as read when the hub read it.
  const [oldest] =
    config.fromKeyFiles.length > 0
      ? config.sources.flatMap(({ name }) => state.stateFile.sources[name]?.lastRead ?? []).sort()
      : [];
  if (oldest && between(oldest, now) > validForHours * HOUR) {
    add('quiet', 'mirror', 'the hub has gone quiet', [
      `Its newest word of a source dates from ${minuteOf(oldest)}; the limit is ${validForHours} hours (validForHours).`,
      'Check the hub, its own downloads, and whatever copies its mirror.',
    ]);
  }
  for (const target of config.targets) {
    const reason = exportFault(state, state.stateFile.targets[targetKey(config, target)], now);
    if (reason === undefined) continue;
    add('exporter', target.label, 'export failed', [
      `Cause: ${reason.replace(/\.$/, '')}.`,
      'Whatever it could not be given stays as it was, and every pass tries again.',
      `Check:   ${adminCommand} doctor`,
    ]);
  }
  const { abandoned } = recordedConfiguration(state);
  for (const label of new Set(abandoned.map((left) => left.label))) {
    const left = abandoned.filter((place) => place.label === label);
    const places = left.map(({ place }) => place).join(', and ');
    const copy = left.some(({ kind, target }) => kind === 'sets' && target.type === 'ipset')
      ? `, any boot/${label}.ipset beside the configuration,`
      : '';
    add(
      'abandoned',
      label,
      'no longer updated',
      [
        `The configuration has dropped ${places}. What is there is left as it is, and keeps admitting ranges that are withdrawn.`,
        `Remove it${copy} and the rules that use it, then run: ${adminCommand} forget ${label}`,
      ],
      places,
    );
  }
  return found;
}

/** Why an export failed. A process that was killed gives no reason, and only leaves it marked as under way. */
function exportFault({ entries, stateFile }: State, delivery: Delivery | undefined, now: Time): string | undefined {
  const isOver = [stateFile.lastPass, entries.at(-1)?.time].every(
    (time) => !time || between(time, now) > LONGEST_EXPORT,
  );
  const wasCutShort = isOver && delivery?.underWay;
  return delivery?.reason ?? (wasCutShort ? 'the last update was cut short' : undefined);
}

/** Holds and channels play no part, so that a rollback reaches a WAF. A failed download counts through `validUntil`. */
function fitnessOf(config: Config, state: State, conditions: readonly Condition[], now: Time): Fitness {
  const exporters = config.targets.map((target): [string, Fitness['exporters'][string]] => {
    const { status = 'waiting', reason = null } = state.stateFile.targets[targetKey(config, target)] ?? {};
    return [target.label, { type: target.exporter.type, status, reason }];
  });
  const sources = config.targets.flatMap(({ lists }) => lists.flatMap((list) => config.lists.get(list) ?? []));
  const reads = sources.map((name) => state.stateFile.sources[name]?.lastRead ?? '');
  // A time in the future was noted by a wrong clock, and tells nothing of the files' age.
  const [oldest] = reads.map((time) => (isAhead(time, now) ? '' : time)).sort();
  const unfit = conditions.some(
    ({ kind, subject, variant }) =>
      kind === 'abandoned' || (kind === 'stale' && variant !== 'verdicts' && sources.includes(subject)),
  );
  return {
    ok: !unfit && exporters.every(([, { status }]) => status === 'ok'),
    validUntil: oldest ? new Date(Date.parse(oldest) + config.validForHours * HOUR).toISOString() : null,
    manifestIssued: state.stateFile.manifestRead ?? null,
    exporters: Object.fromEntries(exporters),
  };
}
