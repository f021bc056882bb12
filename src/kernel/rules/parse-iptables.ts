import type { Family } from '../../base/ip/address.js';
import { type Match, NEVER, UNKNOWN } from './packet.js';
import { type Action, dnatTo, type Rule, type Sets, type Table } from './ruleset.js';

const PRIORITIES: Record<string, number> = { raw: -300, mangle: -150, nat: -100, filter: 0, security: 50 };

const FIELDS: Record<string, Match['field']> = {
  '-s': 'source',
  '--src-range': 'source',
  '-d': 'destination',
  '--dst-range': 'destination',
  '-p': 'protocol',
  '-i': 'in',
  '-o': 'out',
  '--sport': 'sourcePort',
  '--sports': 'sourcePort',
  '--dport': 'port',
  '--dports': 'port',
  '--ctorigdstport': 'originalPort',
  '--ctstate': 'state',
  '--state': 'state',
  '--src-type': 'sourceType',
  '--dst-type': 'destinationType',
  '--mss': 'segmentSize',
  '--icmpv6-type': 'icmpType',
  '--hl-eq': 'hopLimit',
};

/** Modules that test nothing until one of their options does. */
const PLAIN_MODULE = /^(tcp|udp|icmp6|multiport|conntrack|state|set|iprange|addrtype|comment|rpfilter|tcpmss|hl)$/;
const NO_EFFECT = /^(LOG|NFLOG|AUDIT|TRACE|MARK|CONNMARK|SECMARK|CONNSECMARK|TCPMSS|TOS|DSCP|CLASSIFY|CHECKSUM)$/;

function parseOption(option: string, [value = '', second = '']: string[], negated: boolean, sets: Sets): Match[] {
  if (option === '--comment' || option === '--validmark' || (option === '-m' && PLAIN_MODULE.test(value))) return [];
  // A fragment, a source with no route back, and a routing header.
  if (option === '-f' || option === '--invert' || (option === '-m' && value === 'rt')) return negated ? [] : [NEVER];
  const words = (text: string): string[] => (text === 'NONE' ? [] : text.toLowerCase().split(','));
  if (option === '--tcp-flags') return [{ field: 'flags', mask: words(value), values: words(second), negated }];
  if (option === '--match-set') {
    const [field, values] = [FIELDS[`--${second}-range`], sets.get(value)];
    return [field && values ? { field, values, negated, set: value } : { ...UNKNOWN, set: value }];
  }
  const field = FIELDS[option];
  if (!field) return [UNKNOWN];
  if (field === 'in' || field === 'out') return [{ field, values: [value.replace(/\+$/, '*')], negated }];
  return [{ field, values: words(value.replace(/(?<=^|,)(\d+):(\d+)(?=,|$)/g, '$1-$2')), negated }];
}

function parseAction(table: Table, [verb, target = '', option, value = '']: string[]): Action | undefined {
  if (!verb || NO_EFFECT.test(target)) return undefined;
  if (table.chains.has(target)) return { type: verb === '-g' ? 'goto' : 'jump', chain: target };
  if (target === 'ACCEPT') return { type: 'accept' };
  if (target === 'MASQUERADE' || target === 'SNAT') return { type: 'snat' };
  if (target === 'DROP' || target === 'REJECT') return { type: 'drop' };
  if (target === 'RETURN') return { type: 'return' };
  if (target === 'DNAT' && option === '--to-destination') return dnatTo(value);
  if (target === 'REDIRECT') return dnatTo(option === '--to-ports' ? `:${value}` : '', 'local');
  return { type: 'unknown' };
}

function parseRule(table: Table, text: string, chain: string): Rule {
  const [conditions = '', action = ''] = text.replace(/"(?:\\.|[^"\\])*"/g, '""').split(/ (?=-[jg] )/);
  const options = [...conditions.matchAll(/ (! )?(-\S+)((?: [^-!\s]\S*)*)/g)];
  const matches = options.flatMap(([, not, option = '', values = '']) =>
    parseOption(option, values.trim().split(' '), not !== undefined, table.sets),
  );
  return { text, chain, matches, action: parseAction(table, action.split(' ')) };
}

/** The members of each set of plain addresses in the output of `ipset save`. */
export function parseIpsets(saved: string): Sets {
  const names = saved.match(/(?<=^create )\S+(?= (?:hash:net|hash:ip|bitmap:ip) (?!.*netmask))/gm) ?? [];
  const sets = new Map(names.map((name): [string, string[]] => [name, []]));
  for (const [line, name = '', member = ''] of saved.matchAll(/^add (\S+) (\S+).*/gm)) {
    // An exception is kept as text that is no range, so a match on its set is unknown.
    sets.get(name)?.push(/ nomatch\b/.test(line) ? line : member);
  }
  return sets;
}

/** Takes the output of `iptables-save` or of one of its variants. */
export function parseIptables(saved: string, tool: string, family: Family, sets: Sets): Table[] {
  return Array.from(saved.matchAll(/^\*(\w+)$(.*?)^COMMIT/gms), ([, name = '', body = '']) => {
    const table: Table = { tool, name, sets, chains: new Map(), hooks: [] };
    for (const [, chain = '', policy] of body.matchAll(/^:(\S+) (\S+)/gm)) {
      table.chains.set(chain, []);
      if (policy === '-') continue;
      table.hooks.push({
        table,
        name: chain,
        hook: chain.toLowerCase(),
        priority: PRIORITIES[name] ?? 0,
        isNat: name === 'nat',
        policy: policy === 'DROP' ? 'drop' : 'accept',
        matches: [{ field: 'family', values: [family] }],
      });
    }
    for (const [text, chain = ''] of body.matchAll(/^-A (\S+).*/gm)) {
      table.chains.get(chain)?.push(parseRule(table, text, chain));
    }
    return table;
  });
}
