import { EXIT, type ExitCode, UsageError } from '../../base/errors.js';
import { setLogFormat } from '../../base/system/log.js';
import { quote } from '../../base/text.js';
import { systemClock } from '../../base/time.js';
import { type Config, loadConfig, NO_STATE } from '../../config/load.js';
import { passExitCode, statusExitCode } from '../../health/health.js';
import { describeStatus, readStatus } from '../../health/status.js';
import { withLock } from '../../state/lock.js';
import { recoverState } from '../../state/recover.js';
import { readState } from '../../state/state.js';
import { forget, forgetBlocked } from '../../sync/forget.js';
import type { Outcome } from '../../sync/outcome.js';
import { approve, checkSource, type Note, rollBack } from '../../sync/override.js';
import { dryRun, LOCK_WAIT_SECONDS, runPass } from '../../sync/pass.js';
import { describeOutcome } from '../../sync/report.js';
import { restore } from '../../sync/restore.js';
import { describeReviews, reviewHolds } from '../../sync/review.js';
import type { GlobalFlags } from '../command.js';
import { printResult } from '../output.js';

const MAX_NOTE = 500;

interface SyncFlags {
  dryRun?: boolean;
  exitCode?: boolean;
}

export async function syncCommand(flags: SyncFlags & GlobalFlags, [word]: string[]): Promise<ExitCode> {
  if (word !== undefined) throw new UsageError(`unknown command ${quote(word)}; see crawlgate --help`);
  const config = await configFor(flags).catch(async (error) => {
    if (!flags.dryRun) await (await import('../../health/refusal.js')).announceRefusal(error, flags, systemClock);
    throw error;
  });
  if (flags.dryRun) {
    const outcome = await dryRun(config, systemClock);
    printOutcome(outcome, flags);
    return dryRunExitCode(outcome, flags.exitCode === true);
  }
  const { outcome, health, delivered } = await runPass(config, systemClock);
  printOutcome(outcome, flags);
  return delivered ? passExitCode(health) : EXIT.failed;
}

function dryRunExitCode({ sources, exporters, abandoned }: Outcome, strict: boolean): ExitCode {
  const statuses = new Set<string>([...Object.values(sources), ...exporters].map(({ status }) => status));
  if (statuses.has('failed') || (strict && (statuses.has('unread') || abandoned.length > 0))) return EXIT.failed;
  if (statuses.has('held')) return EXIT.held;
  return strict && (statuses.has('new') || statuses.has('changed')) ? EXIT.finding : EXIT.ok;
}

export async function daemonCommand(flags: GlobalFlags): Promise<ExitCode> {
  const { runDaemon } = await import('../../daemon/daemon.js');
  await runDaemon(flags, systemClock);
  return EXIT.ok;
}

export async function statusCommand(flags: GlobalFlags): Promise<ExitCode> {
  const config = await loadConfig(flags);
  const status = readStatus(config, systemClock());
  printResult(flags, status, describeStatus);
  return statusExitCode(status);
}

export async function checkCommand(flags: GlobalFlags, [candidate]: string[]): Promise<ExitCode> {
  const config = await loadConfig(flags, candidate);
  const file = candidate ?? config.file ?? null;
  const { faults, unchecked } = (await import('../../config/check.js')).checkNamedFiles(config);
  if (faults.length > 0) throw new UsageError(faults.map((fault) => `${file}: ${fault}`).join('\n'));
  printResult(flags, { file, unchecked }, () => [
    file ? `${file} is valid.` : 'There is no configuration file, so the built-in defaults apply.',
    ...unchecked.map((line) => `Not checked: ${line}`),
  ]);
  return EXIT.ok;
}

export async function reviewCommand(flags: GlobalFlags, [source]: string[]): Promise<ExitCode> {
  const config = await loadConfig(flags);
  if (source !== undefined) checkSource(config, source);
  const held = reviewHolds(config, readState(config), source ? [source] : config.sources.map(({ name }) => name));
  printResult(flags, { held }, () => describeReviews(held));
  return held.length > 0 ? EXIT.held : EXIT.ok;
}

export async function approveCommand(
  flags: GlobalFlags & Note,
  [source = '', digest = '']: string[],
): Promise<ExitCode> {
  const { outcome } = await approve(await configFor(flags), systemClock, source, digest, noteFrom(flags));
  return printOutcome(outcome, flags);
}

export async function rollbackCommand(flags: GlobalFlags & Note, [source = '', digest]: string[]): Promise<ExitCode> {
  const { outcome } = await rollBack(await configFor(flags), systemClock, source, noteFrom(flags), digest);
  return printOutcome(outcome, flags);
}

export async function restoreCommand(flags: GlobalFlags): Promise<ExitCode> {
  return printOutcome(await restore(flags, systemClock), flags);
}

export async function recoverCommand(flags: GlobalFlags): Promise<ExitCode> {
  const config = await configFor(flags);
  const steps = await withLock(config.stateDir, 'state', { waitSeconds: LOCK_WAIT_SECONDS }, () =>
    recoverState(config, systemClock()),
  );
  printResult(flags, { steps }, () => steps);
  return EXIT.ok;
}

export async function forgetCommand(
  flags: GlobalFlags & { blocked?: boolean },
  [name = '']: string[],
): Promise<ExitCode> {
  await (flags.blocked ? forgetBlocked : forget)(await configFor(flags), systemClock, name);
  const done = flags.blocked ? `alerts that ${name} is blocked` : `looks after what ${name} left behind`;
  printResult(flags, { forgotten: name }, () => [`crawlgate no longer ${done}.`]);
  return EXIT.ok;
}

export async function doctorCommand(flags: GlobalFlags & { sendTest?: boolean }): Promise<ExitCode> {
  const { describeFindings, diagnose, doctorExitCode } = await import('../../tools/doctor/doctor.js');
  const config = await loadConfig(flags);
  const findings = await diagnose(config, systemClock, flags.sendTest === true);
  printResult(flags, { findings }, () => describeFindings(findings));
  return doctorExitCode(findings);
}

/** The configuration, for a command that changes the state, or shows how it would. */
async function configFor(flags: GlobalFlags & { dryRun?: boolean }): Promise<Config> {
  const config = await loadConfig(flags);
  if (config.stateDir === NO_STATE && !flags.dryRun)
    throw new UsageError('this user has no home folder; name one for the state with --state-dir');
  setLogFormat(config.log);
  return config;
}

/** Prints an outcome, and gives the exit code of a command that only exports. */
function printOutcome(outcome: Outcome, flags: GlobalFlags): ExitCode {
  printResult(flags, outcome, describeOutcome);
  return outcome.exporters.some(({ status }) => status === 'failed') ? EXIT.failed : EXIT.ok;
}

function noteFrom({ by, reason }: Note): Note {
  for (const [flag, text] of Object.entries({ by, reason })) {
    if (text?.trim() === '') throw new UsageError(`--${flag} is empty`);
    if (text && text.length > MAX_NOTE)
      throw new UsageError(`--${flag} is too long: the limit is ${MAX_NOTE} characters`);
  }
  return { ...(by && { by }), ...(reason && { reason }) };
}
