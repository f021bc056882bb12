// Reads one rule of nft, statement by statement. From the first one that has no form below, the rule may do anything.
import { type Match, NEVER, UNKNOWN } from './packet.js';
import { type Action, dnatTo, type Rule, type Sets } from './ruleset.js';

/** What a rule does, or one branch of it: a map or a set of concatenations has a branch for each element. */
type Branch = Pick<Rule, 'matches' | 'action'>;

const FIELDS: Record<string, Match['field']> = {
  'ip saddr': 'source',
  'ip6 saddr': 'source',
  'ip daddr': 'destination',
  'ip6 daddr': 'destination',
  'ip protocol': 'protocol',
  'ip6 nexthdr': 'protocol',
  'ip6 hoplimit': 'hopLimit',
  'icmpv6 type': 'icmpType',
  'meta l4proto': 'protocol',
  'meta nfproto': 'family',
  'tcp sport': 'sourcePort',
  'th sport': 'sourcePort',
  'tcp dport': 'port',
  'th dport': 'port',
  'tcp option maxseg size': 'segmentSize',
  'ct original proto-dst': 'originalPort',
  'ct state': 'state',
  'fib saddr type': 'sourceType',
  'fib daddr type': 'destinationType',
  iifname: 'in',
  iif: 'in',
  oifname: 'out',
  oif: 'out',
};

const TCP: Match = { field: 'protocol', values: ['tcp'] };

/** To read a header is also to ask whether the packet has it. nft does not print that condition. */
const IMPLIED: [RegExp, Match][] = [
  [/^ip |^reject with icmp |^[ds]nat ip /, { field: 'family', values: ['ipv4'] }],
  [/^ip6 |^reject with icmpv6 |^[ds]nat ip6 /, { field: 'family', values: ['ipv6'] }],
  [/^arp /, { field: 'family', values: ['arp'] }],
  [/^(tcp|th|icmpv6|meta l4proto)\b/, { field: 'family', values: ['ipv4', 'ipv6'] }],
  [/^tcp |^reject with tcp /, TCP],
  [/^tcp option maxseg size/, { field: 'flags', mask: ['syn'], values: ['syn'] }],
  [/^icmpv6 /, { field: 'protocol', values: ['icmpv6'] }],
  [/^(udp|udplite|sctp|dccp|icmp|igmp|esp|ah|frag|rt type)\b/, NEVER],
];

const TEXT = '"[^"]*"';
const BRACES = `\\{[^{}"]*(?:${TEXT}[^{}"]*)*\\}`;
const WORD = `(?:${TEXT}|(?!(?:set|map|vmap) )[\\w@:][\\w:./,-]*)`;
const SELECTOR =
  '(?:tcp option \\w+(?: size)?|ct (?:(?:original|reply) (?:ip6? )?)?[\\w-]+|fib \\w+(?: \\. \\w+)* \\w+|[io]if(?:name|group)?|' +
  '(?:ip6?|tcp|th|udp|udplite|sctp|dccp|icmp|icmpv6|igmp|esp|ah|arp|ether|vlan|frag|rt|exthdr|meta) [\\w-]+)';
const KEY = `${SELECTOR}(?: & ${WORD})?(?: \\. ${SELECTOR})*`;
const FLAGS = '\\(?(?:0x0|(?:(?:fin|syn|rst|psh|ack|urg|ecn|cwr)(?:,| \\| )?)+)\\)?';
const ALL_FLAGS = 'fin,syn,rst,psh,ack,urg,ecn,cwr';

/** A set or map with more elements than this gets no branch for each. */
const MAX_BRANCHES = 500;

const ANYTHING: Branch[] = [{ matches: [], action: { type: 'unknown' } }];

function when(...matches: Match[]): Branch[] {
  return [{ matches, action: undefined }];
}

function impliedBy(text: string): Match[] {
  return IMPLIED.filter(([pattern]) => pattern.test(text)).map(([, match]) => match);
}

/** The elements between braces or commas, without what does not change a lookup. */
export function splitElements(text: string): string[] {
  const plain = text.replace(/ (?:comment "[^"]*"|counter(?: packets \d+ bytes \d+)?|(?:timeout|expires) \w+)/g, '');
  return (plain.match(/(?:"[^"]*"|[^\s{},"])(?:"[^"]*"|[^{},"])*/g) ?? []).map((element) =>
    element.trimEnd().replaceAll('"', ''),
  );
}

function elementsOf(value: string, sets: Sets): readonly string[] | undefined {
  return value.startsWith('@') ? sets.get(value.slice(1)) : splitElements(value);
}

function selectorsOf(key: string): string[] {
  return key.match(new RegExp(`${SELECTOR}(?: & ${WORD})?`, 'g')) ?? [];
}

/** The conditions under which a packet's key is this element. `*` stands for whatever no other element has. */
function equalTo(selectors: readonly string[], element: string, set?: string): Match[] {
  const parts = element.split(' . ');
  if (element === '*' || parts.length !== selectors.length) return [UNKNOWN];
  return selectors.map((selector, index) => ({
    field: FIELDS[selector] ?? 'unknown',
    values: parts.slice(index, index + 1),
    set,
  }));
}

function comparison([key = '', operator = '==', value = '']: string[], sets: Sets): Branch[] {
  const selectors = selectorsOf(key);
  const implied = selectors.flatMap(impliedBy);
  const [values, set] = [elementsOf(value, sets), /^@(.*)/.exec(value)?.[1]];
  const unknown = when(...implied, { ...UNKNOWN, set });
  // Against a bare list of flags, "!=" compares them all at once.
  const comparesFlags = /^\w+ \|/.test(value) || (operator === '!=' && /^\w+,/.test(value));
  if (!values || comparesFlags || /[<>]/.test(operator)) return unknown;
  if (selectors.length === 1)
    return when(...implied, { field: FIELDS[key] ?? 'unknown', values, negated: operator !== '==', set });
  if (operator !== '==' || values.length > MAX_BRANCHES) return unknown;
  return values.flatMap((element) => when(...implied, ...equalTo(selectors, element, set)));
}

/** `meaning` says what the rule does with the value that the map gives. */
function lookUp([key = '', map = '']: string[], sets: Sets, meaning: (value: string) => Branch[]): Branch[] {
  const [selectors, elements] = [selectorsOf(key), elementsOf(map, sets)];
  if (!elements || elements.length > MAX_BRANCHES) return ANYTHING;
  return elements.flatMap((element) => {
    const [found = '', value = ''] = element.split(' : ');
    return join(when(...selectors.flatMap(impliedBy), ...equalTo(selectors, found)), meaning(value));
  });
}

function tcpFlags([before, operator, flags = '', after]: (string | undefined)[]): Branch[] {
  const names = (text: string): string[] => text.match(/[a-z]{3}/g) ?? [];
  const mask = before ?? after;
  // With no mask and no "=", it asks whether any of the flags is set.
  if (!mask && !operator?.includes('='))
    return when(...impliedBy('tcp '), { field: 'flags', mask: names(flags), values: [], negated: !operator });
  if (before && !operator) return when(...impliedBy('tcp '), UNKNOWN);
  const negated = operator === '!=';
  return when(...impliedBy('tcp '), { field: 'flags', mask: names(mask ?? ALL_FLAGS), values: names(flags), negated });
}

function does(action: Action, statement = ''): Branch[] {
  return [{ matches: impliedBy(statement), action }];
}

const NAT_FLAGS = '(?: (?:random|fully-random|persistent)\\S*)?';

/** The forms of a statement, and what each means, given what its groups have caught. The first that fits counts. */
const FORMS: [string, (groups: string[], sets: Sets) => Branch[]][] = [
  [
    `comment ${TEXT}|counter(?: name ${TEXT}| packets \\d+ bytes \\d+)?|continue|flow (?:add|offload) @\\S+`,
    () => when(),
  ],
  [
    `log(?: (?:prefix ${TEXT}|(?:level|group|snaplen|queue-threshold) \\w+|flags (?:tcp \\S+|ip options|\\w+)))*`,
    () => when(),
  ],
  [
    `(?:(?:meta|ct) (?:mark|priority|nftrace)|ip6? dscp|tcp option maxseg size) set (?:${SELECTOR}|${WORD})(?: [&|^] ${WORD})*`,
    () => when(),
  ],
  [
    `(?:limit rate|quota) (?:over )?\\S+(?: \\w*bytes\\S*)?(?: (?:burst|used) \\d+ \\w+)?|(?:limit|quota) name ${TEXT}`,
    () => when(UNKNOWN),
  ],
  [
    `ct count (?:over )?\\d+|xt match \\S+|meter [^{]+${BRACES}|(?:add|update|delete) @\\S+ ${BRACES}`,
    () => when(UNKNOWN),
  ],
  // A packet arrives by the route back to its source.
  [
    'fib saddr(?: \\. mark| \\. iif)* (?:oif|check) (?:(exists|!= 0)|missing|0)',
    ([exists]) => (exists ? when() : when(NEVER)),
  ],
  ['ct status (! )?([ds]nat)', ([not, word = '']) => when({ field: 'state', values: [word], negated: Boolean(not) })],
  [`tcp flags (?:& (${FLAGS}) )?(?:(!=?|==) )?(${FLAGS})(?: / (${FLAGS}))?`, tcpFlags],
  [
    `(${KEY}) vmap (${BRACES}|@\\S+)`,
    (groups, sets) => lookUp(groups, sets, (verdict) => parseStatements(verdict, sets)),
  ],
  [`(${KEY}) (?:(!=?|==|[<>]=?) )?(${BRACES}|${WORD}(?: [.|] ${WORD})*)`, comparison],
  ['(accept|drop|return)', ([type]) => does({ type: type as 'accept' | 'drop' | 'return' })],
  ['(jump|goto) (\\S+)', ([type, chain = '']) => does({ type: type as 'jump' | 'goto', chain })],
  ['(reject(?: with \\w+(?: type)? \\S+)?)', ([statement]) => does({ type: 'drop' }, statement)],
  [`(masquerade|snat(?: ip6?)? to \\S+)${NAT_FLAGS}`, ([statement]) => does({ type: 'snat' }, statement)],
  [
    `(dnat(?: ip6?)?(?: addr \\. port)? to) (${KEY}) map (${BRACES}|@\\S+)`,
    ([statement, ...groups], sets) =>
      lookUp(groups, sets, (to) => does(dnatTo(to.replace(/(.*) \. /, '[$1]:')), statement)),
  ],
  [`(dnat(?: ip6?)? to (\\S+))${NAT_FLAGS}`, ([statement, target = '']) => does(dnatTo(target), statement)],
  [`redirect(?: to (:\\d+))?${NAT_FLAGS}`, ([port = '']) => does(dnatTo(port, 'local'))],
];

const STATEMENTS = FORMS.map(([form, meaning]) => ({ pattern: new RegExp(`^(?:${form})(?: |$)`), meaning }));

function join(before: readonly Branch[], after: readonly Branch[]): Branch[] {
  return before.flatMap((first) =>
    after.map(({ matches, action = first.action }) => ({ matches: [...first.matches, ...matches], action })),
  );
}

function parseStatements(text: string, sets: Sets): Branch[] {
  if (!text) return when();
  for (const { pattern, meaning } of STATEMENTS) {
    const [statement, ...groups] = pattern.exec(text) ?? [];
    if (statement) return join(meaning(groups, sets), parseStatements(text.slice(statement.length), sets));
  }
  const named = Array.from(text.matchAll(/@([\w.-]+)/g), ([, set]) => ({ ...UNKNOWN, set }));
  return join(when(...named), ANYTHING);
}

export function parseRule(text: string, chain: string, sets: Sets): Rule[] {
  const changesSet = /\b(add|update|delete) @\S+ \{/.test(text);
  return parseStatements(text, sets).map(({ matches, action }) => {
    // Another rule may look this packet up in the set that has just changed.
    const isUnforeseen = changesSet && action?.type !== 'drop';
    return { text, chain, matches, action: isUnforeseen ? { type: 'unknown' } : action };
  });
}
