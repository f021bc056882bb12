import { existsSync } from 'node:fs';
import type { Condition } from '../alerts/alert.js';
import { messageOf } from '../base/errors.js';
import { setLogFormat } from '../base/system/log.js';
import type { Clock } from '../base/time.js';
import { type ConfigFlags, RefusedConfig } from '../config/load.js';
import { salvageConfig } from '../config/salvage.js';
import { announce } from './announce.js';
import { raiseAlerts } from './raise.js';

export function configRefused(error: unknown, ...consequences: string[]): Condition {
  const lines = [...messageOf(error).split('\n'), ...consequences];
  return {
    kind: 'config',
    subject: 'crawlgate',
    severity: 'error',
    title: 'crawlgate: configuration refused',
    lines,
    variant: lines.join(),
  };
}

/** Says that no pass can start, through what is still valid in the configuration. False if an alert still waits. */
export async function announceRefusal(error: unknown, flags: ConfigFlags, clock: Clock): Promise<boolean> {
  if (!(error instanceof RefusedConfig)) return true;
  const config = await salvageConfig(flags);
  // Where nothing has ever run, nothing has stopped.
  if (!existsSync(config.stateDir)) return true;
  setLogFormat(config.log);
  const failure = configRefused(
    error,
    'No pass can start with it, and the firewall keeps what it has.',
    `Correct the file, try it with "${config.adminCommand} check", and restart the service if there is one.`,
  );
  const raised = await raiseAlerts(config, clock(), { failures: [failure] });
  return (await announce(config, clock, raised, {})).delivered;
}
