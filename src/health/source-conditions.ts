import type { Condition } from '../alerts/alert.js';
import { shortDigest } from '../base/text.js';
import { between, DAY, dayOf, type Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import { snapshotStaleFrom } from '../history/trusted-ranges.js';
import { isCrawler, type Source } from '../sources/source.js';
import { type Hold, sourceHistory } from '../state/source-history.js';
import { currentFeed, type State } from '../state/state.js';

const FAILURE_TITLES = { download: 'download failed', invalid: 'file refused', mirror: 'mirror refused' } as const;

const NO_FAKES = 'Its ranges have not been confirmed lately, so verdicts show no fake by them.';

/** What is wrong with one source, or worth knowing about it. */
export function sourceConditions(config: Config, state: State, source: Source, now: Time): Condition[] {
  const { name, staleAfterDays } = source;
  const { failure, movedTo, freshAt, latest } = state.stateFile.sources[name] ?? {};
  const { stack, held, rolledBack, pinned } = sourceHistory(state.entries, name);
  const current = stack.at(-1);
  const kept = current
    ? `The firewall keeps the list of ${dayOf(current.time)}.`
    : 'It has no snapshot, and so changes none of its lists.';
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
  const noFakes = current && showsNoFakes(config, state, source, now) ? [NO_FAKES] : [];
  if (freshAt && staleAfterDays > 0 && age > staleAfterDays * DAY) {
    const sign = latest && latest.created !== freshAt && !held ? 'last change' : 'creationTime';
    const cause = `Its ${sign}, ${dayOf(freshAt)}, is ${Math.floor(age / DAY)} days old; the limit is ${staleAfterDays}.`;
    add(
      'stale',
      'feed is stale',
      [cause, ...noFakes, 'Check any mirror or cache between here and the publisher, and the clock.'],
      {
        group: 'stale',
      },
    );
  } else if (noFakes.length > 0) {
    const remedy = 'That ends when a current download agrees with them, or a held change is approved.';
    add('stale', 'ranges are stale', [NO_FAKES, remedy], { variant: 'verdicts', group: 'stale verdicts' });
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

/** Whether a snapshot that could show a fake is too old to. */
function showsNoFakes({ targets }: Config, state: State, source: Source, now: Time): boolean {
  if (!isCrawler(source) || source.proof !== 'complete') return false;
  // A web server's file counts whole days, and so expires up to a day sooner.
  const sooner = targets.some(({ exporter }) => exporter.type.endsWith('-verdict')) ? DAY : 0;
  const file = state.stateFile.sources[source.name]?.latest ?? currentFeed(state, source.name);
  return snapshotStaleFrom(state, source, file?.created) - sooner < Date.parse(now);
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
