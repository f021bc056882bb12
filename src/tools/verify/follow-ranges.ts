import { statSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../base/errors.js';
import { HOUR, MINUTE, systemClock } from '../../base/time.js';
import { type Config, loadConfig } from '../../config/load.js';
import { type Downloaded, type Periods, periodsOf } from '../../history/trusted-ranges.js';
import type { Source } from '../../sources/source.js';
import { readState } from '../../state/state.js';
import { STATE_FILE } from '../../state/state-file.js';
import { type ClaimFinder, claimFinder } from '../../verdict/claim.js';
import type { Period } from '../../verdict/period.js';
import { download, verdictSources, withoutSnapshot } from './load-ranges.js';

/** How often the files are looked at, how soon a failure is tried again, and how often a download is renewed. */
const EVERY = { check: 1000, retry: MINUTE, download: 4 * HOUR };

export interface FollowedRanges {
  /** It waits for changed files to be read, and never for a download. It never rejects. */
  current(): Period | Promise<Period>;
  /** By the configuration as it was last read. */
  claimOf: ClaimFinder;
  close(): void;
}

interface Reading {
  config: Config;
  claimOf: ClaimFinder;
  periods: Periods;
  /** The one that was current at the last check. */
  period: Period;
  /** The sources that are on and have no snapshot. */
  absent: Source[];
  stamp: string;
}

/** Keeps the ranges current with no timer and no watcher: a caller that finds the last check too old checks again. */
export async function followRanges(file: string | undefined, onError: (error: Error) => void): Promise<FollowedRanges> {
  const downloads = new Map<string, Downloaded>();
  const closing = new AbortController();
  let reading = read(await loadConfig({ config: file }), downloads);
  let reloading: Promise<Period> | undefined;
  // When each is next due, by a clock that cannot be set back.
  const due = { check: 0, reload: Infinity, download: 0 };

  async function reload(): Promise<Period> {
    due.reload = Infinity;
    try {
      reading = read(await loadConfig({ config: reading.config.file }), downloads);
    } catch (error) {
      reading.stamp = stampOf(reading.config);
      due.reload = performance.now() + EVERY.retry;
      onError(error as Error);
    } finally {
      reloading = undefined;
    }
    return reading.period;
  }

  async function downloadAbsent(): Promise<void> {
    due.download = Infinity;
    const result = await download(reading.config, reading.absent, systemClock(), closing.signal).catch(() => undefined);
    if (!result) return;
    for (const [name, downloaded] of result.feeds) downloads.set(name, downloaded);
    due.download = performance.now() + (result.failures.length > 0 ? EVERY.retry : EVERY.download);
    if (result.feeds.size > 0) await reload();
    for (const failure of result.failures) onError(new Error(failure));
  }

  if (reading.absent.length > 0) await downloadAbsent();
  return {
    current(): Period | Promise<Period> {
      const now = performance.now();
      if (!reloading && now >= due.check) {
        due.check = now + EVERY.check;
        if (Date.now() >= reading.period.until) reading.period = reading.periods.periodAt(Date.now());
        if (now >= due.reload || stampOf(reading.config) !== reading.stamp) reloading = reload();
        if (now >= due.download && reading.absent.length > 0) downloadAbsent();
      }
      return reloading ?? reading.period;
    },
    claimOf: (header) => reading.claimOf(header),
    close: () => closing.abort(),
  };
}

function read(config: Config, downloads: ReadonlyMap<string, Downloaded>): Reading {
  const stamp = stampOf(config);
  const state = readState(config);
  const sources = [...new Set([...verdictSources(config), ...config.trustedProxies.sources])];
  const periods = periodsOf(config, state, downloads, { sources, strict: false, now: systemClock() });
  const absent = withoutSnapshot(config, state, sources);
  return { config, claimOf: claimFinder(config.agents), periods, period: periods.periodAt(Date.now()), absent, stamp };
}

/** Text that changes when the configuration or the state does. Every operation writes the state file last. */
function stampOf({ file, stateDir }: Config): string {
  const paths = [join(stateDir, STATE_FILE), ...(file ? [file] : [])];
  const stamps = paths.map((path) => {
    try {
      const { ino, ctimeMs } = statSync(path);
      return `${ino} ${ctimeMs}`;
    } catch (error) {
      return codeOf(error);
    }
  });
  return stamps.join();
}
