import type { Condition } from '../alerts/alert.js';
import { type AlertState, passFailure, readAlertState } from '../alerts/alert-state.js';
import { NEARLY_A_DAY } from '../alerts/news.js';
import { EXIT, type ExitCode, UnreadableError } from '../base/errors.js';
import { between, HOUR, MINUTE, minuteOf, type Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import type { Fitness } from '../exporters/exporter.js';
import { isAhead } from '../sources/feed.js';
import { recordedConfiguration } from '../state/configuration.js';
import { readState, type State } from '../state/state.js';
import { type Delivery, targetKey } from '../state/state-file.js';
import { overdue, unwritable } from './liveness.js';
import { sourceConditions } from './source-conditions.js';

export interface Health {
  healthy: boolean;
  /** Everything that is wrong or worth knowing. A hold, a moved file and a pinned source are no ill health. */
  conditions: Condition[];
  fitness: Fitness;
}

const HARMLESS: readonly Condition['kind'][] = ['held', 'moved', 'pinned'];

const LONGEST_EXPORT = 5 * MINUTE;

export function isIll({ kind }: Condition): boolean {
  return !HARMLESS.includes(kind);
}

/** The one judgement behind alerts, `status`, `doctor`, status.json, the metrics, the heartbeat and systemd's line. */
export function healthOf(config: Config, state: State | undefined, alertState: AlertState, now: Time): Health {
  const failing = alertState.failures.some(({ kind }) => kind === 'pass');
  const conditions = [
    ...alertState.failures,
    ...(state && !failing ? overdue(config, state.stateFile, now) : []),
    ...(state ? stateConditions(config, state, now) : []),
    ...channelConditions(config, alertState, now),
  ];
  return { healthy: !conditions.some(isIll), conditions, fitness: fitnessOf(config, state, conditions, now) };
}

/** Health as another process sees it. It needs no lock and writes nothing. Damaged state is a condition. */
export function readHealth(config: Config, now: Time, state?: State): Health {
  const alertState = readAlertState(config.stateDir);
  const known = alertState.failures.some(({ kind }) => kind === 'pass');
  const withFailures = (more: Condition[]): AlertState => ({
    ...alertState,
    failures: [...alertState.failures, ...(known ? [] : more)],
  });
  try {
    return healthOf(config, state ?? readState(config), withFailures(unwritable(config.stateDir)), now);
  } catch (error) {
    if (error instanceof UnreadableError) throw error;
    return healthOf(config, undefined, withFailures([passFailure(error)]), now);
  }
}

export function statusExitCode({ healthy, conditions }: Omit<Health, 'fitness'>): ExitCode {
  return healthy ? passExitCode({ conditions }) : EXIT.failed;
}

/** A pass fails for what it could not do. A warning, such as a stale feed, changes nothing. */
export function passExitCode({ conditions }: Pick<Health, 'conditions'>): ExitCode {
  if (conditions.some(({ severity }) => severity === 'error')) return EXIT.failed;
  return conditions.some(({ kind }) => kind === 'held') ? EXIT.held : EXIT.ok;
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
      'It keeps what it had, and every pass tries again.',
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

function channelConditions({ channels, adminCommand }: Config, { failing }: AlertState, now: Time): Condition[] {
  return channels.flatMap(({ channel, label }): Condition[] => {
    const run = failing[label];
    // A heartbeat that is withheld is no attempt, whereas an alert waits all the while.
    if (!run || between(run.since, channel.send ? now : run.last) < NEARLY_A_DAY) return [];
    const lines = [
      `Every attempt since ${minuteOf(run.since)} has failed: ${run.cause}.`,
      `Check:   ${adminCommand} doctor --send-test`,
    ];
    return [{ kind: 'channel', subject: label, severity: 'warning', title: `${label}: channel is down`, lines }];
  });
}

/** Holds and channels play no part, so that a rollback reaches a WAF. A failed download counts through `validUntil`. */
function fitnessOf(config: Config, state: State | undefined, conditions: readonly Condition[], now: Time): Fitness {
  const exporters = config.targets.map((target): [string, Fitness['exporters'][string]] => {
    const { status = 'waiting', reason = null } = state?.stateFile.targets[targetKey(config, target)] ?? {};
    return [target.label, { type: target.exporter.type, status, reason }];
  });
  const sources = config.targets.flatMap(({ lists }) => lists.flatMap((list) => config.lists.get(list) ?? []));
  const reads = sources.map((name) => state?.stateFile.sources[name]?.lastRead ?? '');
  // A time in the future was noted by a wrong clock, and tells nothing of the files' age.
  const [oldest] = reads.map((time) => (isAhead(time, now) ? '' : time)).sort();
  const unfit = conditions.some(
    ({ kind, subject }) => kind === 'abandoned' || (kind === 'stale' && sources.includes(subject)),
  );
  return {
    ok: !unfit && exporters.every(([, { status }]) => status === 'ok'),
    validUntil: oldest ? new Date(Date.parse(oldest) + config.validForHours * HOUR).toISOString() : null,
    manifestIssued: state?.stateFile.manifestRead ?? null,
    exporters: Object.fromEntries(exporters),
  };
}
