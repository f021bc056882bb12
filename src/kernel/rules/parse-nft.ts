// Reads the text of `nft list ruleset`. Its JSON would be no easier, and older releases garble parts of it.
import { parseRule, splitElements } from './nft-rule.js';
import { type Match, UNKNOWN } from './packet.js';
import type { BaseChain, Table } from './ruleset.js';

/** The packets that a table's chains see, by its family. Whether a packet crosses a bridge is not known. */
const SEEN: Record<string, Match[]> = {
  ip: [{ field: 'family', values: ['ipv4'] }],
  ip6: [{ field: 'family', values: ['ipv6'] }],
  inet: [{ field: 'family', values: ['ipv4', 'ipv6'] }],
  arp: [{ field: 'family', values: ['arp'] }],
  netdev: [],
};

function parseHook(table: Table, name: string, body: string): BaseChain[] {
  const [, type, hook = '', devices, priority, policy] =
    /^\t\ttype (\w+) hook (\w+) (?:devices? (?:= )?(.*) )?priority (-?\d+);(?: policy (\w+))?/m.exec(body) ?? [];
  if (!type) return [];
  const [family = ''] = table.name.split(' ');
  const matches = [...(SEEN[family] ?? [UNKNOWN])];
  if (hook === 'ingress' || hook === 'egress')
    matches.push({ field: hook === 'egress' ? 'out' : 'in', values: splitElements(devices ?? '') });
  return [
    {
      table,
      name,
      hook: family === 'bridge' ? 'bridge' : hook,
      priority: Number(priority),
      isNat: type === 'nat',
      policy: policy === 'drop' ? 'drop' : 'accept',
      matches,
    },
  ];
}

/** A chain with no name, as in `jump { ... }`, is given one. */
function addChain(table: Table, name: string, body: string): void {
  const flat = body.replace(/^(\t+)(.*(?:jump|goto)) \{$([\s\S]*?)^\1\}/gm, (_, tabs, start, inner, at) => {
    addChain(table, `${name}/${at}`, inner);
    return `${tabs}${start} ${name}/${at}`;
  });
  const lines = flat.match(/(?<=^\t+)(?!type )\S.*/gm) ?? [];
  table.chains.set(
    name,
    lines.flatMap((line) => parseRule(line, name, table.sets)),
  );
}

/** Takes the output of `nft --stateless --numeric-priority list ruleset`. */
export function parseNft(listing: string): Table[] {
  const tables = listing.replace(/,\n\s+/g, ', ').matchAll(/^table (\S+ \S+) \{.*?$(.*?)^\}/gms);
  return Array.from(tables, ([, name = '', body = '']) => {
    const sets = new Map<string, string[]>();
    const table: Table = { tool: 'nft', name, sets, chains: new Map(), hooks: [] };
    for (const [, set = '', text = ''] of body.matchAll(/^\t(?:set|map) (\S+) \{$(.*?)^\t\}/gms)) {
      sets.set(set, splitElements(/^\t\telements = (.*)/m.exec(text)?.[1] ?? ''));
    }
    const isDormant = /^\tflags .*dormant/m.test(body);
    for (const [, chain = '', text = ''] of body.matchAll(/^\tchain (\S+) \{$(.*?)^\t\}/gms)) {
      addChain(table, chain, text);
      if (!isDormant) table.hooks.push(...parseHook(table, chain, text));
    }
    return table;
  });
}
