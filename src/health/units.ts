import { type Condition, idOf } from '../alerts/alert.js';
import { readUnits } from '../base/system/units.js';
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

/** The services that load a host's rules at boot. */
export const FIREWALL_SERVICES = ['nftables', 'firewalld', 'ufw', 'netfilter-persistent', 'iptables', 'ip6tables'];

export function firewallRemedy(name: string, sudo: string): string {
  return `Correct what "${sudo}journalctl -b -u ${name}" reports, then run: ${sudo}systemctl restart ${name}`;
}

/** Only systemd knows whether those reloads worked, and whether the host's rules have loaded. */
export async function checkUnits(config: Config): Promise<Required<Pick<Findings, 'failures' | 'cleared'>>> {
  const reloads = reloadUnitsOf(config);
  const hasLiveSets = config.targets.some(({ apply }) => apply);
  const services = [
    ...RELOAD_UNITS.map((each) => ({ name: each.unit, failure: reloadFailure(each), isUsed: reloads.includes(each) })),
    ...FIREWALL_SERVICES.map((name) => ({ name, failure: firewallFailure(name), isUsed: hasLiveSets })),
  ];
  const used = services.filter(({ isUsed }) => isUsed);
  const units = await readUnits(used.map(({ name }) => `${name}.service`));
  const failuresIf = (...states: string[]): Condition[] =>
    services.flatMap((service) => {
      const unit = units[used.indexOf(service)];
      const isOff = !unit || (service.failure.kind === 'firewall' && /disabled|masked/.test(unit.UnitFileState));
      return states.includes(isOff ? 'inactive' : unit.ActiveState) ? service.failure : [];
    });
  // While a unit is starting, or systemctl cannot answer, what was known stands.
  return { failures: failuresIf('failed'), cleared: failuresIf('inactive', 'active').map(idOf) };
}

function firewallFailure(name: string): Condition {
  return {
    kind: 'firewall',
    subject: name,
    severity: 'error',
    title: `${name}: service failed`,
    lines: ['Its rules may not be loaded, so this host may be open to anyone.', firewallRemedy(name, 'sudo ')],
  };
}

function reloadFailure(reloadUnit: ReloadUnit): Condition {
  const { server } = reloadUnit;
  return {
    kind: 'exporter',
    subject: `${server} reload`,
    severity: 'error',
    title: `${server}: reload failed`,
    lines: [`The files are current, but ${server} may still use old lists.`, reloadRemedy(reloadUnit, 'sudo ')],
  };
}
