import { hostname } from 'node:os';
import { oneLine, shortDigest } from '../base/text.js';
import { minuteOf, type Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import type { Target } from '../exporters/target.js';
import { describeDecider } from '../history/notices.js';
import type { Download, GoodDownload } from '../sources/download.js';
import { isAhead } from '../sources/feed.js';
import type { HubStep, Manifest } from '../sources/manifest.js';
import type { ChangeEvent } from '../state/journal.js';
import { sourceHistory } from '../state/source-history.js';
import { currentFeed, type State } from '../state/state.js';

const BY_A_PERSON = ['approve', 'rollback'];

export function isSignedMirror({ exporter, options }: Target): boolean {
  return exporter.type === 'mirror' && 'keyFile' in (options as object);
}

/** What a hub says of its snapshots. Its time of issue always advances, even if the clock has been set back. */
export function issueManifest(config: Config, state: State, now: Time): Manifest {
  const { manifestSigned: last } = state.stateFile;
  const issued = last && last >= now && !isAhead(last, now) ? new Date(Date.parse(last) + 1).toISOString() : now;
  const sources = config.sources.flatMap(({ name }) => {
    const feed = currentFeed(state, name);
    const history = state.entries.flatMap((entry): HubStep[] => {
      if (!('file' in entry) || entry.source !== name || entry.action === 'hold') return [];
      const { action, digest, time, actor, by, reason } = entry;
      return [{ action, digest, time, ...(BY_A_PERSON.includes(action) && { actor, by, reason }) }];
    });
    const vouched = sourceHistory(state.entries, name).stack.at(-1)?.vouched ?? false;
    const lastRead = state.stateFile.sources[name]?.lastRead ?? history.at(-1)?.time;
    return feed ? [[name, { file: feed.file, digest: feed.digest, lastRead, vouched, history }]] : [];
  });
  return { schemaVersion: 1, issued, hub: hostname(), sources: Object.fromEntries(sources) };
}

/** A download whose manifest is older than one already read becomes a failure. */
export function refuseReplay(download: Download, { stateFile: { manifestRead } }: State, now: Time): Download {
  const issued = 'feed' in download && download.manifest?.issued;
  if (!issued || !manifestRead || issued >= manifestRead || isAhead(manifestRead, now)) return download;
  const cause = `its manifest, issued ${minuteOf(issued)}, is older than one already read, of ${minuteOf(manifestRead)}: the mirror is replayed, or an old copy`;
  return { source: download.source, failure: { stage: 'mirror', cause } };
}

/**
 * What to journal for a file that the hub has decided on: one that descends there from this host's snapshot, or that
 * a person there approved. Undefined for any other, which meets this host's own guard.
 */
export function hubDecision(
  { source, manifest }: GoodDownload,
  own: string | undefined,
): Pick<ChangeEvent, 'hub' | 'reasons'> | undefined {
  const listed = manifest?.sources[source.name];
  if (!listed) return undefined;
  const { history, vouched } = listed;
  const shared = history.findLastIndex(({ digest }) => digest === own);
  if (shared < 0 && !vouched) return undefined;
  const since = shared >= 0 ? shared + 1 : history.findLastIndex(({ action }) => action === 'approve');
  const hub = history.slice(since).filter(({ action }) => BY_A_PERSON.includes(action));
  const reasons = hub.map((step) => {
    const verb = step.action === 'approve' ? 'approved' : 'rolled back to';
    return `The hub ${oneLine(manifest.hub)} ${verb} ${shortDigest(step.digest)} at ${minuteOf(step.time)}, by ${describeDecider(step)}.`;
  });
  return { hub, reasons };
}
