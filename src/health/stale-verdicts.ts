import type { Condition } from '../alerts/alert.js';
import { DAY, type Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import { snapshotStaleFrom } from '../history/trusted-ranges.js';
import { isCrawler, type Source } from '../sources/source.js';
import { sourceHistory } from '../state/source-history.js';
import { currentFeed, type State } from '../state/state.js';

/** Says so when ranges that could show a fake are too old to. */
export function staleVerdicts(config: Config, state: State, now: Time): Condition[] {
  // A web server's file counts whole days, and so expires up to a day sooner.
  const notice = config.targets.some(({ exporter }) => exporter.type.endsWith('-verdict')) ? DAY : 0;
  const isStale = (source: Source): boolean => {
    if (sourceHistory(state.entries, source.name).stack.length === 0) return false;
    const file = state.stateFile.sources[source.name]?.latest ?? currentFeed(state, source.name);
    return snapshotStaleFrom(state, source, file?.created) - notice < Date.parse(now);
  };
  const stale = config.sources.filter((source) => isCrawler(source) && source.proof === 'complete' && isStale(source));
  if (stale.length === 0) return [];
  const names = stale.map(({ name }) => name).join(', ');
  const lines = [
    `The ranges of ${names} have not been confirmed lately, so they show no fake.`,
    'That ends when a current download agrees with them, or a held change is approved.',
  ];
  const title = 'verdicts: fakes pass as unknown';
  return [{ kind: 'stale', subject: 'verdicts', severity: 'warning', title, lines, variant: names }];
}
