import { type Condition, idOf } from '../alerts/alert.js';
import { readUnit } from '../base/system/units.js';
import type { Config } from '../config/load.js';
import type { Findings } from './raise.js';

/** A path unit and a service of one name, which reload a web server when its files change. */
export interface ReloadUnit {
  server: string;
  unit: string;
}

const RELOAD_UNITS: readonly ReloadUnit[] = [
  // nginx's own reload does not check the configuration first, so it has units of its own.
  { server: 'nginx', unit: 'crawlgate-nginx' },
  ...['haproxy', 'caddy', 'apache'].map((server) => ({ server, unit: `crawlgate-reload@${server}` })),
];

/** Those of the servers that have an exporter with no `reload` of its own. */
export function reloadUnitsOf({ targets }: Config): ReloadUnit[] {
  return RELOAD_UNITS.filter(({ server }) =>
    targets.some(({ exporter, reload }) => !reload && [server, `${server}-verdict`].includes(exporter.type)),
  );
}

export function reloadRemedy({ unit }: ReloadUnit, sudo: string): string {
  return `Correct what "${sudo}journalctl -u ${unit}" reports, then run: ${sudo}systemctl start ${unit}.service`;
}

/** Only systemd knows whether those reloads worked. */
export async function checkReloadUnits(config: Config): Promise<Required<Pick<Findings, 'failures' | 'cleared'>>> {
  const used = reloadUnitsOf(config);
  const states = await Promise.all(
    RELOAD_UNITS.map(async (each) =>
      used.includes(each) ? (await readUnit(`${each.unit}.service`)).ActiveState : 'inactive',
    ),
  );
  const failuresIf = (state: string): Condition[] =>
    RELOAD_UNITS.filter((_, at) => states[at] === state).map(failureOf);
  // While a reload is under way, or systemctl cannot answer, what was known stands.
  return { failures: failuresIf('failed'), cleared: failuresIf('inactive').map(idOf) };
}

function failureOf(reloadUnit: ReloadUnit): Condition {
  const { server } = reloadUnit;
  return {
    kind: 'exporter',
    subject: `${server} reload`,
    severity: 'error',
    title: `${server}: reload failed`,
    lines: [`The files are current, but ${server} may still use old lists.`, reloadRemedy(reloadUnit, 'sudo ')],
  };
}
