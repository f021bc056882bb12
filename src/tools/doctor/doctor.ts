import { EXIT, type ExitCode } from '../../base/errors.js';
import { plural, table } from '../../base/text.js';
import { type Clock, MINUTE } from '../../base/time.js';
import type { Config } from '../../config/load.js';
import { type Download, downloadAll } from '../../sources/download.js';
import { checkChannels } from './channels.js';
import { checkFiles } from './files.js';
import { type Finding, ok } from './finding.js';
import { checkHealth } from './health.js';
import { checkService } from './service.js';
import { checkTargets } from './targets.js';

/** Tries each part of the set-up. It writes nothing, and sends nothing unless asked to. */
export async function diagnose(config: Config, clock: Clock, sendTest: boolean): Promise<Finding[]> {
  // A person is waiting, and a host that drops its traffic makes each attempt run to its timeout.
  const downloads = await downloadAll({ ...config, download: { ...config.download, retries: 0 } }, clock);
  const findings = [
    ...(await checkFiles(config)),
    ...(await checkService(config)),
    checkClock(downloads),
    ...downloads.map(checkSource),
    ...checkSigning(config),
    ...(await checkTargets(config, clock())),
    ...(await checkChannels(config, clock, sendTest)),
  ];
  return [...findings, ...(await checkHealth(config, clock(), findings))];
}

function checkSigning({ from, fromKeyFiles }: Config): Finding[] {
  if (from === undefined || fromKeyFiles.length > 0) return [];
  const message = 'no signature is checked on the files that "from" serves, so only the guard judges them';
  const fix = 'Have the hub sign its mirror, and set "fromKeyFile" here: see docs/operating.md.';
  return [{ check: 'from', status: 'note', message, fix }];
}

function checkSource(download: Download): Finding {
  const check = download.source.name;
  if ('feed' in download)
    return { check, ...ok(`read and valid, with ${plural(download.feed.prefixes.length, 'prefix', 'prefixes')}`) };
  const { stage, cause } = download.failure;
  const otherwise = download.needsSetting ? 'check the file, and make that setting' : 'wait for the publisher';
  const fix =
    stage === 'download'
      ? 'Let this host reach it, or set "proxy", "caFile" or "from" in the configuration.'
      : `If a proxy or mirror altered the file, correct that. Otherwise ${otherwise}.`;
  return { check, status: 'failed', message: cause, fix };
}

function checkClock(downloads: readonly Download[]): Finding {
  const [skew] = downloads.flatMap((download) => download.skew ?? []).sort((a, b) => Math.abs(a) - Math.abs(b));
  const check = 'clock';
  if (skew === undefined)
    return { check, status: 'note', message: 'could not check: no server gave the time', fix: 'timedatectl status' };
  if (Math.abs(skew) < 5 * MINUTE) return { check, ...ok("within 5 minutes of the server's") };
  const message = `${plural(Math.round(Math.abs(skew) / MINUTE), 'minute')} ${skew > 0 ? 'ahead of' : 'behind'} the server's`;
  return { check, status: 'problem', message, fix: 'timedatectl set-ntp true' };
}

export function doctorExitCode(findings: readonly Finding[]): ExitCode {
  if (findings.some(({ status }) => status === 'failed')) return EXIT.failed;
  return findings.some(({ status }) => status === 'problem' || status === 'unchecked') ? EXIT.finding : EXIT.ok;
}

export function describeFindings(findings: readonly Finding[]): string[] {
  return table(
    findings.flatMap(({ status, check, message, fix }) => [
      [status, check, message],
      ...(fix?.split('\n').map((line, index) => ['', '', `${index === 0 ? 'Fix:' : '    '} ${line}`]) ?? []),
    ]),
  );
}
