// Says whether a list's addresses get in.

import { FAMILY_NAME, formatAddress } from '../../../base/ip/address.js';
import { quote } from '../../../base/text.js';
import type { Config } from '../../../config/load.js';
import type { Connection } from '../../../kernel/rules/connections.js';
import type { BaseChain, Packet } from '../../../kernel/rules/ruleset.js';
import type { Report } from '../finding.js';
import { adviceFor } from './advice.js';

function chainName({ table, name }: BaseChain): string {
  return `chain ${name} of ${table.tool === 'nft' ? '' : `${table.tool} `}table ${table.name}`;
}

function endpoint({ destination, destinationType, port }: Packet): string {
  const place = destination === undefined ? 'this host' : formatAddress(destination);
  return `${place}${destinationType === 'local' ? '' : ' (behind this host)'} port ${port}`;
}

function sortedPorts(packets: readonly Packet[]): number[] {
  return [...new Set(packets.map(({ port }) => port))].sort((a, b) => a - b);
}

function describe(list: string, { packet, outcome }: Connection): string {
  const isLater = outcome.packet.flags.includes('ack');
  const dnat =
    !isLater && outcome.packet.state?.includes('dnat') ? `, which DNAT turns into ${endpoint(outcome.packet)},` : '';
  const connection = `a connection from ${formatAddress(packet.source ?? 0n)} (${list}) to ${endpoint(packet)}${dnat}`;
  if (!isLater) return connection;
  return `${outcome.packet.flags.includes('syn') ? 'the reply to' : 'the second packet of'} ${connection}`;
}

/** The fix also covers those of `alike` that the same chain drops. */
function dropped(config: Config, list: string, connection: Connection, alike: Connection[] = []): Required<Report> {
  const { chain, rule, packet } = connection.outcome;
  const report = (cause: string, fix: string): Required<Report> => {
    return { status: 'problem', message: `${describe(list, connection)} is dropped ${cause}`, fix };
  };
  if (!chain)
    return report(
      `because this host does not forward ${FAMILY_NAME[packet.family]}`,
      'Turn on forwarding with sysctl.',
    );
  const cause = rule ? `in ${chainName(chain)}, by ${quote(rule.text)}` : `by the policy of ${chainName(chain)}`;
  if (packet.flags.includes('ack')) return report(cause, 'Accept established connections at the start of that chain.');
  const here = alike.filter(({ outcome }) => outcome.chain === chain && !outcome.packet.flags.includes('ack'));
  const ports = sortedPorts([packet, ...here.map(({ outcome }) => outcome.packet)]);
  return report(cause, adviceFor(config, chain, { list, family: packet.family, ports }));
}

function unjudged(list: string, connection: Connection): Report {
  const { chain, rule, doubt, verdict } = connection.outcome;
  const cause = verdict === 'unknown' ? rule : doubt;
  const what = cause ? `the rule ${quote(cause.text)}` : chain ? chainName(chain) : 'routing';
  return {
    status: 'unchecked',
    message: `could not judge whether ${describe(list, connection)} gets in: it depends on ${what}`,
    fix: `Accept ${list} before that rule, or try a fetch with Search Console's URL inspection.`,
  };
}

/** The worst that is found about the connections of one family. Undefined if they get in. */
export function findObstacle(config: Config, list: string, connections: readonly Connection[]): Report | undefined {
  const admitted = connections.filter(({ verdict }) => verdict === 'accept');
  const others = connections.filter(({ verdict }) => verdict !== 'accept');
  /** Whether a connection gets in that is like this one in these fields. */
  const admitsLike = ({ packet }: Connection, ...fields: (keyof Packet)[]): boolean =>
    admitted.some((other) => fields.every((field) => other.packet[field] === packet[field]));

  const needed = others.filter(({ isIntended }) => isIntended);
  const shutOut = others.filter((connection) => !admitsLike(connection, 'source'));
  const blocked = needed.find(
    (connection) =>
      connection.verdict === 'drop' &&
      (connection.isTranslated || !admitsLike(connection, 'source', 'port', 'destinationType')),
  );
  if (blocked) return dropped(config, list, blocked, needed);
  const doubtful = [...needed, ...shutOut].find(({ verdict }) => verdict === 'unknown');
  if (doubtful) return unjudged(list, doubtful);
  if (shutOut[0]) return dropped(config, list, shutOut[0], shutOut);

  // Some connections get in and others do not, and the rules do not show which of them matter.
  const knowsPorts = connections.some(({ isIntended }) => isIntended);
  const partial =
    needed[0] ??
    others.find((connection) => !admitsLike(connection, 'source', 'destinationType')) ??
    others.find(
      (connection) => !knowsPorts && connection.packet.port === 443 && !admitsLike(connection, 'source', 'port'),
    );
  if (!partial) return undefined;
  if (partial.verdict === 'unknown') return unjudged(list, partial);
  const { message, fix } = dropped(config, list, partial, others);
  return { status: 'note', message: `${message}; could not judge whether a site is there`, fix: `If one is: ${fix}` };
}

/** Such as "this host on ports 80, 443". */
export function describeAccess(connections: readonly Connection[]): string {
  const admitted = connections.filter(({ verdict }) => verdict === 'accept');
  const places = admitted.map(({ outcome }) =>
    outcome.packet.destinationType === 'local' ? 'this host' : 'servers behind this host',
  );
  const ports = sortedPorts(admitted.map(({ packet }) => packet));
  return `${[...new Set(places)].join(' and ')} on port${ports.length > 1 ? 's' : ''} ${ports.join(', ')}`;
}
