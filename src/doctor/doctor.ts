import { toAlert } from '../alerts/alert.js';
import type { Config } from '../config/load.js';
import { EXIT, type ExitCode } from '../errors.js';
import { type Download, downloadAll } from '../sources/download.js';
import { plural, table } from '../text.js';
import type { Clock } from '../time.js';
import { examine, type Finding, ok, type Report } from './finding.js';
import { checkTargets } from './firewall.js';
import { checkClock, checkFiles } from './host.js';

/** Tries each part of the set-up. It writes nothing, and sends nothing unless asked to. */
export async function diagnose(config: Config, clock: Clock, sendTest: boolean): Promise<Finding[]> {
  const downloads = await downloadAll(config, clock);
  return [
    ...(await checkFiles(config)),
    checkClock(downloads),
    ...downloads.map(checkSource),
    ...(await checkTargets(config, clock())),
    ...(await checkChannels(config, clock, sendTest)),
  ];
}

function checkSource(download: Download): Finding {
  const check = download.source.name;
  if ('feed' in download)
    return { check, ...ok(`read and valid, with ${plural(download.feed.prefixes.length, 'prefix', 'prefixes')}`) };
  const { stage, cause } = download.failure;
  const fix =
    stage === 'download'
      ? 'Let this host reach it, or set "proxy", "caFile" or "from" in the configuration.'
      : 'If a proxy or mirror altered the file, correct that. Otherwise wait for the publisher.';
  return { check, status: 'failed', message: cause, fix };
}

async function checkChannels(
  { channels, network, command }: Config,
  clock: Clock,
  sendTest: boolean,
): Promise<Finding[]> {
  if (channels.length === 0) {
    return [
      {
        check: 'alerts',
        status: 'note',
        message: 'there is no channel, so alerts reach the log only',
        fix: 'Add one under "alerts" in the configuration.',
      },
    ];
  }
  const test = {
    kind: 'test',
    subject: 'crawlgate',
    severity: 'notice',
    title: 'crawlgate: test alert',
    lines: ['Nothing needs doing.'],
  } as const;
  const findings = channels.map(({ channel, options, label }) =>
    examine(label, 'Correct its entry under "alerts", or let this host reach it.', async (): Promise<Report> => {
      if (!sendTest) return { status: 'note', message: 'not tried', fix: `${command} doctor --send-test` };
      await channel.send?.(toAlert(test, 'event', clock()), options, { network });
      await channel.beat?.(options, { network });
      return ok('it took a test');
    }),
  );
  return (await Promise.all(findings)).flat();
}

export function doctorExitCode(findings: readonly Finding[]): ExitCode {
  if (findings.some(({ status }) => status === 'failed')) return EXIT.failed;
  return findings.some(({ status }) => status === 'problem' || status === 'unchecked') ? EXIT.finding : EXIT.ok;
}

export function describeFindings(findings: readonly Finding[]): string[] {
  return table(
    findings.flatMap(({ status, check, message, fix }) => [
      [status, check, message],
      ...(fix ? [['', '', `Fix: ${fix}`]] : []),
    ]),
  );
}
