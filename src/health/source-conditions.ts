import type { Condition } from '../alerts/alert.js';
import { shortDigest } from '../base/text.js';
import { between, DAY, dayOf, type Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import type { Source } from '../sources/source.js';
import { type Hold, sourceHistory } from '../state/source-history.js';
import type { State } from '../state/state.js';

const FAILURE_TITLES = { download: 'download failed', invalid: 'file refused', mirror: 'mirror refused' } as const;

/** What is wrong with one source, or worth knowing about it. */
export function sourceConditions(config: Config, state: State, source: Source, now: Time): Condition[] {
  const { name, staleAfterDays } = source;
  const { failure, movedTo, freshAt, latest } = state.stateFile.sources[name] ?? {};
  const { stack, held, rolledBack, pinned } = sourceHistory(state.entries, name);
  const current = stack.at(-1);
  const kept = current
    ? `The firewall keeps the list of ${dayOf(current.time)}.`
    : 'It has no snapshot, so its lists stay as they are.';
  const found: Condition[] = [];
  const add = (kind: Condition['kind'], title: string, lines: string[], more: Partial<Condition> = {}): void => {
    found.push({ kind, subject: name, severity: 'warning', title: `${name}: ${title}`, lines, variant: '', ...more });
  };

  if (failure) {
    const lines = [`Cause: ${failure.cause}.`, kept, `Check:   ${config.adminCommand} doctor`];
    // In one outage the causes differ only in the file's name.
    const group = failure.cause.replace(/[^\s/]+\.json|, after \d+ attempts/g, '');
    add('failed', FAILURE_TITLES[failure.stage], lines, {
      severity: 'error',
      variant: failure.stage === 'mirror' ? failure.cause : failure.stage,
      group,
    });
  }
  if (held) {
    const next = rolledBack.has(held.digest)
      ? ['It is the list that was rolled back. Nothing needs doing until the publisher corrects it.']
      : approvalsNeeded(config, state, name).map((command) => `Accept:  ${command}`);
    const review = `Review:  ${config.command} review${current ? ` ${name}` : ''}`;
    add('held', 'change held', [...held.reasons, kept, review, ...next], {
      variant: current ? held.digest : `${held.digest} ${held.time}`,
      ...(!current && { group: held.reasons.join() }),
    });
  }
  if (pinned && current) {
    const end = held ? 'An approval ends that.' : `To end that: ${approveCommand(config, name, current)}`;
    add('pinned', 'every change will be held', [`That is so since the ${pinned} of ${dayOf(current.time)}.`, end], {
      severity: 'notice',
    });
  }
  const age = freshAt ? between(freshAt, now) : 0;
  if (freshAt && staleAfterDays > 0 && age > staleAfterDays * DAY) {
    const sign = latest && latest.created !== freshAt && !held ? 'last change' : 'creationTime';
    const cause = `Its ${sign}, ${dayOf(freshAt)}, is ${Math.floor(age / DAY)} days old; the limit is ${staleAfterDays}.`;
    add('stale', 'feed is stale', [cause, 'Check any mirror or cache between here and the publisher, and the clock.'], {
      group: 'stale',
    });
  }
  if (movedTo) {
    add(
      'moved',
      'file has moved',
      [`It redirects permanently to ${movedTo}.`, `Set that as the url of ${name}, or change "from".`],
      { group: 'moved' },
    );
  }
  return found;
}

export function approveCommand({ adminCommand }: Config, source: string, { digest }: Pick<Hold, 'digest'>): string {
  return `${adminCommand} approve ${source} ${shortDigest(digest)}`;
}

/** The commands that let a held change through. A list with no snapshots is filled only once all of its are approved. */
export function approvalsNeeded(config: Config, { entries }: State, source: string): string[] {
  const isNew = (name: string): boolean => sourceHistory(entries, name).stack.length === 0;
  const together = isNew(source)
    ? [...config.lists.values()]
        .filter((sources) => sources.includes(source))
        .flat()
        .filter(isNew)
    : [];
  return [...new Set([...together, source])].flatMap((name) => {
    const { held } = sourceHistory(entries, name);
    return held ? approveCommand(config, name, held) : [];
  });
}
