// Compares how a set's connections fare with how they fared before. Doubt changes nothing.
import type { Family } from '../../base/ip/address.js';
import type { Config } from '../../config/load.js';
import { type Connection, PLACES, tryConnections } from '../../kernel/rules/connections.js';
import { describeObstacle, findObstacle } from '../../kernel/rules/obstacle.js';
import { rangesOf } from '../../kernel/rules/packet.js';
import type { Table } from '../../kernel/rules/ruleset.js';
import { admittingUses, setUses } from '../../kernel/rules/uses.js';
import type { Kernel } from '../../kernel/rules/walk.js';
import type { Admission } from '../../state/admissions.js';
import { fixesFor } from './targets.js';

/** One set of a target, and what is remembered of it. */
export interface Watched {
  list: string;
  family: Family;
  set: string;
  known: Admission | undefined;
}

function connectionsOf(kernel: Kernel, tables: readonly Table[], { family, set, known }: Watched): Connection[] {
  const uses = admittingUses(tables.flatMap(setUses), set);
  if (!known && uses.length === 0) return [];
  const addresses = rangesOf({ field: 'source', values: tables.map(({ sets }) => sets.get(set)).find(Boolean) ?? [] });
  if (!addresses) return [];
  const places = PLACES.filter((place) => known?.[place]);
  return tryConnections(kernel, { family, addresses, uses, ports: known?.ports, places });
}

/** What got in before is meant to. Only a rule that remains can show a port to be closed on purpose, and never 443. */
function asBefore(connections: Connection[], ports: readonly number[]): Connection[] {
  const hasRule = connections.some(({ isIntended }) => isIntended);
  const isMeant = (port: number): boolean => ports.includes(port) && (port === 443 || !hasRule);
  return connections.map((connection) => (isMeant(connection.port) ? { ...connection, isIntended: true } : connection));
}

/** What to remember of a set from now on. `tables` are those whose rules can name it. */
export function judge(
  config: Config,
  kernel: Kernel,
  tables: readonly Table[],
  watched: Watched,
): Admission | undefined {
  const { list, known } = watched;
  const all = connectionsOf(kernel, tables, watched);
  const next: Admission = { list, ports: [], ...known, blocked: undefined };
  const admitted: Connection[] = [];
  for (const place of PLACES) {
    const connections = all.filter((connection) => connection.place === place);
    const open = connections.filter(({ verdict }) => verdict !== 'drop');
    const obstacle = findObstacle(asBefore(connections, known?.[place] ? known.ports : []));
    const isDropped = obstacle?.kind === 'dropped';
    const isWorse = known?.[place] === 'all' || (known?.[place] === 'some' && open.length === 0);
    if (known && isDropped && isWorse) {
      const [cause, fixes] = [describeObstacle(list, obstacle), fixesFor(config, kernel, list, obstacle)];
      return { ...known, blocked: { place, cause, fixes } };
    }
    const byRule = open.filter(({ passesRule }) => passesRule);
    const isOpenToAll = connections.length > 0 && !obstacle;
    if (known?.blocked?.place === place && byRule.length === 0 && !isOpenToAll) return known;
    if (byRule.length > 0) next[place] = isDropped ? 'some' : 'all';
    admitted.push(...byRule);
  }
  if (admitted.length === 0) return known && next;
  const meant = admitted.filter(({ isIntended }) => isIntended);
  return { ...next, ports: [...new Set((meant.length > 0 ? meant : admitted).map(({ port }) => port))] };
}
