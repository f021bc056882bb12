// Reads the text of `nft list ruleset`. Its JSON would be no easier, and older releases garble parts of it.
import { type Action, type BaseChain, dnatTo, type Match, NEVER, type Rule, type Table, UNKNOWN } from './ruleset.js';

type Sets = ReadonlyMap<string, string[]>;

const IPV4: Match = { field: 'family', values: ['ipv4'] };
const IPV6: Match = { field: 'family', values: ['ipv6'] };
const ALL_FLAGS = ['fin', 'syn', 'rst', 'psh', 'ack', 'urg'];

const FIELDS: Record<string, Match['field']> = {
  'ip saddr': 'source',
  'ip6 saddr': 'source',
  'ip daddr': 'destination',
  'ip6 daddr': 'destination',
  'ip protocol': 'protocol',
  'ip6 nexthdr': 'protocol',
  'meta l4proto': 'protocol',
  'meta nfproto': 'family',
  'tcp sport': 'sourcePort',
  'th sport': 'sourcePort',
  'tcp dport': 'port',
  'th dport': 'port',
  'ct original proto-dst': 'originalPort',
  'ct state': 'state',
  'fib daddr type': 'destinationType',
  iifname: 'in',
  iif: 'in',
  oifname: 'out',
  oif: 'out',
};

/** A whole comparison. One that is part of a larger expression is left over, and so is unknown. */
const COMPARISON = new RegExp(
  `(?<=^| )(?<!(?:\\.|original|reply|addr|in|out|set|jhash|vxlan|geneve|gre) )(${Object.keys(FIELDS).join('|')}) (?:(!=?|==) )?` +
    '(\\{[^{}]*\\}|(?!set |map |vmap )[\\w@":]\\S*)(?= |$)',
  'g',
);
const TCP_FLAGS = /\btcp flags (?:& ([a-z,]+) )?(?:(!=?|==) )?([a-z,]+|0x0)(?: \/ ([a-z,]+))?(?= |$)/g;
/** Tests for other protocols and for unusual packets. A packet that arrives by the route back passes the `fib` test. */
const NOT_OURS =
  /(?<=^| )(?<!\. )(?:(?:udp|udplite|sctp|dccp|icmp|icmpv6|igmp|esp|ah|arp) (?!\S+ \.)|rt type 0|fib saddr [a-z. ]*oif (?:missing|0)\b)/;
const NO_EFFECT =
  /\bcomment "[^"]*"|\blog(?: (?:prefix "[^"]*"|(?:level|group|snaplen|queue-threshold) \w+|flags (?:tcp \S+|ip options|\w+)))*(?= |$)|\bcounter(?: name "[^"]*"| packets \d+ bytes \d+)?(?= |$)/g;
const ACTION =
  /(?<=^| )(?:(accept|drop|return|reject|masquerade|snat|dnat|redirect|jump|goto|queue|tproxy|synproxy|fwd|notrack|xt target)(?= |$)(?<!status dnat|status snat)|(?:[sd]addr|[sd]port) set |vmap )(?![^{]*\})(.*)/;

function elementsOf(text: string, sets: Sets): string[] | undefined {
  if (text.startsWith('@')) return sets.get(text.slice(1));
  const elements = text.replace(/ comment "[^"]*"|[{}"]/g, '').split(',');
  return elements.map((element) => element.replace(/ (counter|timeout|expires)\b[^:]*?(?= : |$)/, '').trim());
}

function parseMatches(text: string, sets: Sets): Match[] {
  if (NOT_OURS.test(text.replace(/\{[^{}]*\}|"[^"]*"/g, '{}').replace(/(l4proto|protocol|nexthdr) (!= )?\S+/g, '')))
    return [NEVER];
  const matches: Match[] = [];
  const rest = text
    .replace(/\b(?:(?:add|update|delete) @\S+|meter [^{]+) \{.*?\}/g, '?')
    .replaceAll(' | ', ',')
    .replace(/[()]/g, '')
    .replace(/\bct status (!=? )?dnat(?= |$)/, 'ct state $1dnat')
    .replace(
      TCP_FLAGS,
      (_, before: string | undefined, operator: string | undefined, flags: string, after?: string) => {
        const [values, mask] = [flags.split(','), (before ?? after)?.split(',')];
        // With no mask and no "=", it asks whether any of the flags is set.
        if (!mask && !operator?.includes('='))
          matches.push({ field: 'flags', mask: values, values: [], negated: !operator });
        else matches.push({ field: 'flags', mask: mask ?? ALL_FLAGS, values, negated: operator === '!=' });
        return '';
      },
    )
    .replace(COMPARISON, (whole, selector: string, operator: string | undefined, value: string) => {
      const values = elementsOf(value, sets);
      // Against a bare list of flags, "!=" compares them all at once.
      if (!values || (operator === '!=' && /^\w+,/.test(value))) return whole;
      if (/^ip6? /.test(selector)) matches.push(selector.startsWith('ip6') ? IPV6 : IPV4);
      const set = value.startsWith('@') ? value.slice(1) : undefined;
      matches.push({ field: FIELDS[selector] ?? 'unknown', values, negated: operator?.startsWith('!') === true, set });
      return '';
    });
  return rest.trim() ? [...matches, UNKNOWN] : matches;
}

function parseAction(verb: string | undefined, rest: string): Action {
  if (verb === 'accept' || verb === 'drop' || verb === 'return') return { type: verb };
  if (verb === 'reject') return { type: 'drop' };
  if (verb === 'masquerade' || verb === 'snat') return { type: 'accept' };
  if ((verb === 'jump' || verb === 'goto') && rest !== '{') return { type: verb, chain: rest };
  const target = /^(?:ip6? )?to (\S+)(?: (?:random|fully-random|persistent)\S*)?$/.exec(rest)?.[1];
  if (verb === 'redirect' && !rest) return dnatTo('');
  return target && (verb === 'dnat' || verb === 'redirect') ? dnatTo(target) : { type: 'unknown' };
}

/** A verdict map gives one rule for each of its elements. */
function parseRule(text: string, sets: Sets, statements = text.replace(NO_EFFECT, '').trim()): Rule[] {
  const [, key, map] = /^(.*) vmap (\{.*\}|@\S+)$/.exec(statements) ?? [];
  const branches = map && !/ \. /.test(statements) ? elementsOf(map, sets) : undefined;
  if (branches) return branches.flatMap((branch) => parseRule(text, sets, `${key} ${branch.replace(' : ', ' ')}`));
  const found = ACTION.exec(statements) ?? / vmap /.exec(statements);
  const action = found ? parseAction(found[1], found[2]?.trim() ?? '') : undefined;
  const conditions = statements.slice(0, found?.index).replace(/\b(?:meta|ct) mark set \S+/g, '');
  return [{ text, matches: parseMatches(conditions, sets), action }];
}

function parseHook(table: Table, name: string, line: string): BaseChain | undefined {
  const [, type, hook = '', devices, priority, policy] =
    /^type (\w+) hook (\w+) (?:devices? (?:= )?(.*) )?priority (-?\d+);(?: policy (\w+))?/.exec(line) ?? [];
  if (!type) return undefined;
  const family = table.name.split(' ')[0] ?? '';
  // Whether a packet crosses a bridge is not known.
  const matches = [...({ ip: [IPV4], ip6: [IPV6], arp: [NEVER], bridge: [UNKNOWN] }[family] ?? [])];
  if (devices) matches.push({ field: hook === 'egress' ? 'out' : 'in', values: elementsOf(devices, new Map()) ?? [] });
  return {
    table,
    name,
    hook: family === 'bridge' ? 'ingress' : hook,
    priority: Number(priority),
    isNat: type === 'nat',
    policy: policy === 'drop' ? 'drop' : 'accept',
    matches,
  };
}

/** Takes the output of `nft --stateless --numeric-priority list ruleset`. */
export function parseNft(listing: string): Table[] {
  const tables = listing.replace(/,\n\s+/g, ', ').matchAll(/^table (\S+ \S+) \{.*?$(.*?)^\}/gms);
  return Array.from(tables, ([, name = '', body = '']) => {
    const blocks = [...body.matchAll(/^\t(set|map|chain) (\S+) \{$(.*?)^\t\}/gms)];
    const sets = new Map<string, string[]>();
    for (const [, kind, set = '', text = ''] of blocks) {
      const elements = /^\t\telements = (.*)/m.exec(text)?.[1];
      if (kind !== 'chain') sets.set(set, (elements ? elementsOf(elements, sets) : undefined) ?? []);
    }
    const table: Table = { tool: 'nft', name, chains: new Map(), hooks: [] };
    for (const [, , chain = '', text = ''] of blocks.filter(([, kind]) => kind === 'chain')) {
      const lines = text.match(/(?<=^\t\t)[^\t}].*/gm) ?? [];
      const rules = lines.filter((line) => !line.startsWith('type ')).flatMap((line) => parseRule(line, sets));
      table.chains.set(chain, rules);
      if (!/^\tflags .*dormant/m.test(body))
        table.hooks.push(...lines.flatMap((line) => parseHook(table, chain, line) ?? []));
    }
    return table;
  });
}
