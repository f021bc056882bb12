import { EXIT, type ExitCode, UsageError } from '../../base/errors.js';
import type { Language } from '../../base/html/page.js';
import { checkReportFile } from '../../base/html/report-file.js';
import { formatAddress, parseAddress, unmapped } from '../../base/ip/address.js';
import { writeAtomic } from '../../base/system/files.js';
import { plural, quote } from '../../base/text.js';
import { minuteOf, systemClock, type Time } from '../../base/time.js';
import { type Config, loadConfig } from '../../config/load.js';
import { entriesCsv } from '../../history/csv.js';
import { describeAddress, describeEntries, describeGap, describeLists } from '../../history/describe.js';
import { type Interval, select, selectWithPrefixes } from '../../history/entries.js';
import { addressHistory, isSettled, listsAt } from '../../history/lookup.js';
import { renderPage } from '../../history/page.js';
import { endOf, latestTime, timelineOf } from '../../history/periods.js';
import { makeReport } from '../../history/report.js';
import { remembering, snapshotReader } from '../../state/snapshots.js';
import { readState, type State } from '../../state/state.js';
import { type Verification, verifyState } from '../../state/verify.js';
import type { GlobalFlags } from '../command.js';
import { print, printResult } from '../output.js';
import { timeFlag } from '../time-flag.js';

interface Flags extends GlobalFlags {
  source?: string;
  since?: string;
  until?: string;
  prefixes?: boolean;
  csv?: boolean;
  at?: string;
  address?: string;
  html?: string;
  lang?: Language;
  verify?: boolean;
}

export async function run(flags: Flags): Promise<ExitCode> {
  if (flags.csv && flags.json) throw new UsageError('choose one of --csv and --json');
  if (flags.lang && flags.html === undefined) throw new UsageError('--lang is for the page; add --html FILE');
  const interval = intervalOf(flags);
  const config = await loadConfig(flags);
  if (flags.verify) return verify(config, flags);
  if (flags.html !== undefined) return writeReport(config, flags.html, interval, flags);
  const state = readState(config);
  if (flags.address !== undefined) return showAddress(state, flags.address, interval, flags);
  return flags.at === undefined ? showEntries(config, state, interval, flags) : showLists(state, interval, flags);
}

/** `--at` with a day alone is that whole day. */
function intervalOf({ at, since, until }: Flags): Interval {
  const interval = {
    since: timeFlag('--at', at, 'start') ?? timeFlag('--since', since, 'start'),
    until: timeFlag('--at', at, 'end') ?? timeFlag('--until', until, 'end'),
  };
  if (interval.since && interval.until && interval.since > interval.until) {
    throw new UsageError('--since is later than --until');
  }
  return interval;
}

/** The journal cannot say what will be allowed. */
function refuseFuture({ since }: Interval, latest: Time): void {
  if (since && since > latest) throw new UsageError(`${minuteOf(since)} is in the future`);
}

function showEntries(config: Config, { entries: all }: State, interval: Interval, flags: Flags): ExitCode {
  const { source, prefixes = false } = flags;
  const known = [...config.sources.map(({ name }) => name), ...config.targets.map(({ label }) => label)];
  if (source !== undefined && !known.includes(source) && select(all, { source }).length === 0) {
    throw new UsageError(`there is no source ${quote(source)}; expected ${known.join(', ')}`);
  }
  const filter = { source, ...interval };
  const entries = prefixes ? selectWithPrefixes(all, filter, remembering(snapshotReader(config))) : select(all, filter);
  if (flags.csv) print(entriesCsv(entries, prefixes));
  else printResult(flags, { entries }, () => describeEntries(entries));
  return EXIT.ok;
}

function showLists(state: State, interval: Interval, flags: Flags): ExitCode {
  const now = systemClock();
  const latest = latestTime(state, now);
  refuseFuture(interval, latest);
  const result = listsAt(timelineOf(state, now), endOf(interval, latest), snapshotReader(state.home));
  printResult(flags, result, describeLists);
  return result.unknown.length === 0 ? EXIT.ok : EXIT.failed;
}

function showAddress(state: State, text: string, interval: Interval, flags: Flags): ExitCode {
  const parsed = parseAddress(text.trim());
  if (parsed === undefined) throw new UsageError(`--address: ${quote(text)} is not one IPv4 or IPv6 address`);
  const now = systemClock();
  const latest = latestTime(state, now);
  refuseFuture(interval, latest);
  const past = { ...interval, until: endOf(interval, latest) };
  const result = addressHistory(timelineOf(state, now), unmapped(parsed), past, snapshotReader(state.home));
  const address = formatAddress(unmapped(parsed));
  printResult(flags, { address, ...result }, () => describeAddress(address, past, result));
  return isSettled(result.unknown, result.spans !== null) ? EXIT.ok : EXIT.failed;
}

function writeReport(config: Config, file: string, interval: Interval, flags: Flags): ExitCode {
  checkReportFile(file);
  const report = makeReport(config, interval, systemClock());
  refuseFuture(interval, report.until);
  writeAtomic(file, renderPage(report, flags.lang ?? 'en'));
  const { verification, history } = report;
  const unknown = history?.unknown ?? [];
  printResult(flags, { file, ...verification, unknown }, () => [
    `Wrote ${file}.`,
    ...describeVerification(config, verification),
    ...unknown.map(describeGap),
  ]);
  return history && isSettled(unknown, history.end.lists !== null) ? EXIT.ok : EXIT.failed;
}

function verify(config: Config, flags: Flags): ExitCode {
  const result = verifyState(config);
  printResult(flags, result, () => describeVerification(config, result));
  return result.ok ? EXIT.ok : EXIT.failed;
}

function describeVerification({ stateDir, adminCommand }: Config, { ok, head, files, faults }: Verification): string[] {
  if (!ok) {
    return [
      `The state in ${stateDir} is damaged:`,
      ...faults.map((fault) => `  ${fault}`),
      `Recover: ${adminCommand} recover`,
    ];
  }
  if (!head) return [`There is no journal in ${stateDir} yet.`];
  return [
    `The journal's ${plural(head.seq, 'line')} and ${plural(files, 'stored file')} match their hashes.`,
    `Journal head: line ${head.seq}, hash ${head.hash}`,
    'To rule out a rewrite, compare that with the last such line in the system log.',
  ];
}
