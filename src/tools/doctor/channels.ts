import { toAlert } from '../../alerts/alert.js';
import { readAlertState } from '../../alerts/alert-state.js';
import type { ChannelEntry } from '../../alerts/channel.js';
import type { Endpoint } from '../../alerts/channels/endpoint.js';
import type { Network } from '../../base/net/network.js';
import { proxyFor } from '../../base/net/proxy.js';
import { readSecret } from '../../base/system/secret.js';
import type { Clock } from '../../base/time.js';
import type { Config } from '../../config/load.js';
import { examine, type Finding, ok, type Report } from './finding.js';

function usesProxy({ options }: ChannelEntry, network: Network): boolean {
  const { url, urlFile } = options as Endpoint;
  try {
    const text = urlFile ? readSecret(urlFile) : url;
    return text !== undefined && proxyFor(new URL(text), network) !== undefined;
  } catch {
    // A secret that cannot be read or used is a finding of its own.
    return false;
  }
}

export async function checkChannels(
  { channels, network, adminCommand, stateDir }: Config,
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
  const { failing } = readAlertState(stateDir);
  const findings = channels.map(({ channel, options, label }) =>
    examine(label, 'Correct its entry under "alerts", or let this host reach it.', async (): Promise<Report> => {
      const [fix, cause] = [`${adminCommand} doctor --send-test`, failing[label]?.cause];
      if (!sendTest && cause) return { status: 'problem', message: `its last attempt failed: ${cause}`, fix };
      if (!sendTest) return { status: 'note', message: 'not tried', fix };
      await channel.send?.(toAlert(test, 'event', clock()), options, { network });
      await channel.beat?.(options, { network });
      return ok('it took a test');
    }),
  );
  const allProxied = {
    check: 'alerts',
    status: 'note',
    message: 'every channel goes through the proxy, so no alert can be sent while the proxy is down',
    fix: 'Add an email or command channel, or exempt a channel\'s host in "proxy.noProxy".',
  } as const;
  return [
    ...(await Promise.all(findings)).flat(),
    ...(channels.every((entry) => usesProxy(entry, network)) ? [allProxied] : []),
  ];
}
