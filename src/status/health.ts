import type { Condition } from '../alerts/alert.js';
import type { Config } from '../config/load.js';
import { messageOf } from '../errors.js';
import type { Source } from '../sources/catalogue.js';
import type { JournalEntry } from '../state/journal.js';
import { sourceHistory } from '../state/source-history.js';
import type { State } from '../state/state.js';
import { targetKey } from '../state/state-file.js';
import { plural, shortDigest } from '../text.js';
import { between, DAY, dayOf, type Time } from '../time.js';

/** Everything that is wrong now, from the state alone. Alerts, `status` and the exit code all come from this. */
export function conditionsOf(config: Config, state: State, now: Time): Condition[] {
  const exporters = config.targets.flatMap((target): Condition[] => {
    const reason = state.stateFile.targets[targetKey(config, target)]?.reason;
    if (reason === undefined) return [];
    const lines = [
      `Cause: ${reason}.`,
      'It keeps what it had, and every pass tries again.',
      `Check:   ${config.command} doctor`,
    ];
    return [
      { kind: 'exporter', subject: target.label, severity: 'error', title: `${target.label}: export failed`, lines },
    ];
  });
  return [...config.sources.flatMap((source) => sourceConditions(config, state, source, now)), ...exporters];
}

function sourceConditions({ command }: Config, state: State, source: Source, now: Time): Condition[] {
  const { name, staleAfterDays } = source;
  const { failure, movedTo, latest } = state.stateFile.sources[name] ?? {};
  const { stack, held, rolledBack } = sourceHistory(state.entries, name);
  const current = stack.at(-1);
  const kept = current
    ? `The firewall keeps the list of ${dayOf(current.time)}.`
    : 'It has no snapshot, so its lists are not filled.';
  const found: Condition[] = [];
  const add = (kind: Condition['kind'], title: string, lines: string[], variant = ''): void => {
    const severity = kind === 'failed' ? 'error' : 'warning';
    found.push({ kind, subject: name, severity, title: `${name}: ${title}`, lines, variant });
  };

  if (failure) {
    const title = failure.stage === 'invalid' ? 'file refused' : 'download failed';
    add('failed', title, [`Cause: ${failure.cause}.`, kept, `Check:   ${command} doctor`], failure.stage);
  }
  if (held) {
    const next = rolledBack.has(held.digest)
      ? 'It is the list that was rolled back. Nothing needs doing until the publisher corrects it.'
      : `Accept:  ${command} approve ${name} ${shortDigest(held.digest)}`;
    add('held', 'change held', [...held.reasons, kept, `Review:  ${command} --dry-run`, next], held.digest);
  }
  const age = latest?.created ? between(latest.created, now) : 0;
  if (latest?.created && staleAfterDays > 0 && age > staleAfterDays * DAY) {
    const cause = `Its creationTime, ${dayOf(latest.created)}, is ${Math.floor(age / DAY)} days old; the limit is ${staleAfterDays}.`;
    add('stale', 'feed is stale', [cause, 'Check any mirror or cache between here and the publisher, and the clock.']);
  }
  if (movedTo)
    add('moved', 'file has moved', [
      `It redirects permanently to ${movedTo}.`,
      `Set that as the url of ${name}, or change "from".`,
    ]);
  return found;
}

/** An operation that could not run at all. */
export function passFailure(error: unknown): Condition {
  return {
    kind: 'pass',
    subject: 'crawlgate',
    severity: 'error',
    title: 'crawlgate: pass failed',
    lines: messageOf(error).split('\n'),
  };
}

/** The journal entries that are worth an alert of their own. */
export function noticeOf({ command }: Config, entry: JournalEntry): Condition | undefined {
  if (entry.action === 'first') {
    const lines = [
      `Its ${plural(entry.added, 'prefix', 'prefixes')} (${shortDigest(entry.digest)}) had no snapshot to be compared with.`,
      `If this source is not new here, its state was lost: see ${command} history`,
    ];
    return {
      kind: 'first',
      subject: entry.source,
      severity: 'notice',
      title: `${entry.source}: first snapshot taken`,
      lines,
    };
  }
  if (!('target' in entry)) return undefined;
  const { action: kind, target: subject, reasons } = entry;
  if (kind === 'retire')
    return { kind, subject, severity: 'warning', title: `${subject}: list removed`, lines: reasons };
  const lines = [...reasons, 'crawlgate puts back what the snapshots say. Find out what changed it.'];
  return { kind, subject, severity: 'warning', title: `${subject}: drift found`, lines };
}
