// Says whether a list's addresses get in, and if not, what stops them.
import { FAMILY_NAME, familyOf, formatAddress } from '../../base/ip/address.js';
import { quote } from '../../base/text.js';
import type { Connection } from './connections.js';
import type { Endpoint } from './legs.js';
import type { BaseChain } from './ruleset.js';

export interface Obstacle {
  /** `dropped`: for certain. `unknown`: that depends on something. `unneeded`: it is dropped, but no site may be there. */
  kind: 'dropped' | 'unknown' | 'unneeded';
  connection: Connection;
  /** The connections that a fix should let in with it. */
  alike: Connection[];
}

/** The worst that is found about the connections of one family. Undefined if they get in. */
export function findObstacle(connections: readonly Connection[]): Obstacle | undefined {
  const admitted = connections.filter(({ verdict }) => verdict === 'accept');
  const others = connections.filter(({ verdict }) => verdict !== 'accept');
  /** Whether a connection gets in that is like this one in these fields. */
  const admitsLike = (connection: Connection, ...fields: (keyof Connection)[]): boolean =>
    admitted.some((other) => fields.every((field) => other[field] === connection[field]));
  const obstacle = (kind: Obstacle['kind'], connection: Connection, among: Connection[] = []): Obstacle => ({
    kind,
    connection,
    alike: among.filter(({ place, isTranslated }) => isTranslated || place === connection.place),
  });

  const needed = others.filter(({ isIntended }) => isIntended);
  const shutOut = others.filter((connection) => !admitsLike(connection, 'source'));
  const blocked = needed.find(
    (connection) =>
      connection.verdict === 'drop' && (connection.isTranslated || !admitsLike(connection, 'source', 'port', 'place')),
  );
  if (blocked) return obstacle('dropped', blocked, needed);
  const doubtful = [...needed, ...shutOut].find(({ verdict }) => verdict === 'unknown');
  if (doubtful) return obstacle('unknown', doubtful, needed.includes(doubtful) ? needed : shutOut);
  if (shutOut[0]) return obstacle('dropped', shutOut[0], shutOut);

  // Some connections get in and others do not, and the rules do not show which of them matter.
  const knowsPorts = connections.some(({ isIntended }) => isIntended);
  const partial =
    needed[0] ??
    others.find((connection) => !admitsLike(connection, 'source', 'place')) ??
    others.find((connection) => !knowsPorts && connection.port === 443 && !admitsLike(connection, 'source', 'port'));
  return partial && obstacle(partial.verdict === 'unknown' ? 'unknown' : 'unneeded', partial, others);
}

export function chainName({ table, name }: BaseChain): string {
  return `chain ${name} of ${table.tool === 'nft' ? '' : `${table.tool} `}table ${table.name}`;
}

function endpoint({ destination, port }: Endpoint, isBehind: boolean): string {
  return `${destination === undefined ? 'this host' : formatAddress(destination)}${isBehind ? ' (behind this host)' : ''} port ${port}`;
}

function describePacket(list: string, connection: Connection): string {
  const { source, place, hook, way } = connection;
  const leg = way.stop?.leg ?? 'first';
  const dnat = leg === 'first' && way.dnat ? `, which DNAT turns into ${endpoint(way.dnat, hook === 'forward')},` : '';
  const part = {
    first: '',
    reply: 'the reply to ',
    second: 'the second packet of ',
    neighbours: `${familyOf(source) === 'ipv4' ? 'ARP' : 'neighbour discovery'} for `,
  }[leg];
  return `${part}a connection from ${formatAddress(source)} (${list}) to ${endpoint(connection, place === 'behind')}${dnat}`;
}

function causeOfDrop({ source, way: { stop, route } }: Connection): string {
  if (stop?.rule) return `in ${chainName(stop.chain)}, by ${quote(stop.rule.text)}`;
  if (stop) return `by the policy of ${chainName(stop.chain)}`;
  if (route) return `by a route of the type ${route.type}`;
  return `because this host does not forward ${FAMILY_NAME[familyOf(source)]}`;
}

function causeOfDoubt({ way: { verdict, stop, doubt } }: Connection): string {
  const rule = verdict === 'unknown' ? stop?.rule : doubt;
  if (rule) return `the rule ${quote(rule.text)}`;
  return stop ? chainName(stop.chain) : 'routing';
}

export function describeObstacle(list: string, { kind, connection }: Obstacle): string {
  const packet = describePacket(list, connection);
  if (kind === 'unknown') return `could not judge whether ${packet} gets in: it depends on ${causeOfDoubt(connection)}`;
  const dropped = `${packet} is dropped ${causeOfDrop(connection)}`;
  return kind === 'dropped' ? dropped : `${dropped}; could not judge whether a site is there`;
}
