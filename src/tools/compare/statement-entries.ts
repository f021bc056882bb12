import { prefixOf } from '../../base/ip/prefix.js';
import { type Candidate, findCandidates, hasNoWords, type Located } from './entries.js';
import { type Statement, splitStatements } from './statements.js';
import { type Wording, wordingOf } from './words.js';

export interface ReadStatement extends Wording {
  source: Statement;
  text: string;
  line: number;
  /** What stands before its brackets or, for an item of a YAML list, above it. */
  key: string;
  found: Located[];
  /** There is an address in it or in its brackets. */
  holdsAddress: boolean;
}

const ALLOW_ALL = /^\s*(?:allow (?:from )?all|require all granted)\s*$|\bpermit (?:ip )?any(?: any)?\s*$/i;
const DESTINATION_KEY = /\b(daddr|dst\w*|dest(?:ination)?(?:[_-]?(?:ip|addr|range|cidr|net)\w*|s)?|to)["\s:=]*$/i;
const EVERYTHING = ['0.0.0.0/0', '::/0'].map(prefixOf);
const APACHE_LIST = /^\s*(?:require\s+(?:not\s+)?(?:ip|host)|(?:allow|deny)\s+from)\s+(?!all\b)(?!.* (?:to|port) )/i;

/** The statements of a file, each with its addresses and what its own words say. */
export function readStatements(content: string): ReadStatement[] {
  let heading = '';
  const statements = splitStatements(content).map((source): ReadStatement => {
    const text = source.parts.map((part) => part.text).join(' ');
    const line = source.parts[0]?.line ?? 0;
    if (text.endsWith(':')) heading = text.slice(-200);
    const key = /^\s*- /.test(text) ? heading : source.block.label;
    const wording = wordingOf(text, line);
    const destination = DESTINATION_KEY.exec(key.slice(-60))?.[1];
    const outbound = destination ? { word: destination, line } : wording.outbound;
    const found = findInStatement(source, text, wording);
    return { source, text, line, key, found, holdsAddress: false, ...wording, outbound };
  });
  const owners = new Set<Statement | undefined>();
  for (const statement of statements.toReversed()) {
    statement.holdsAddress = statement.found.length > 0 || owners.has(statement.source);
    if (statement.holdsAddress) owners.add(statement.source.block.owner);
  }
  return statements;
}

/** The candidates in one statement, whose whole `text` has this `wording`. */
function findInStatement({ parts }: Statement, text: string, wording: Wording): Located[] {
  if (ALLOW_ALL.test(text)) {
    return EVERYTHING.map((range) => ({ text: text.trim(), index: 0, line: parts[0]?.line ?? 0, range }));
  }
  const isApache = APACHE_LIST.test(text);
  return parts.flatMap((part) => {
    const candidates = isApache ? readApacheList(part.text) : readPart(part.text, wording);
    return candidates.map((candidate) => Object.assign(candidate, { line: part.line }));
  });
}

/** Every word is an entry here, and Apache reads `66.249` as `66.249.*.*`. */
function readApacheList(text: string): Candidate[] {
  const words = text.replace(APACHE_LIST, '').match(/[^\s"\\]+/g) ?? [];
  return words.map((word) => {
    const parts = /^(\d+(?:\.\d+){0,2})\.?$/.exec(word)?.[1]?.split('.');
    const entry = parts ? [...parts, '*', '*', '*'].slice(0, 4).join('.') : word;
    const [found] = findCandidates(entry, true);
    return found?.text === entry ? { ...found, text: word } : { text: word, index: 0, fault: 'is not an address' };
  });
}

const NOT_A_CLIENT =
  /(?:(?<![\w-])(?:-d|--destination|daddr|dst\S*|dest\w*(?: address)?|to|listen|bind|via|gateway|proxy|set_real_ip_from|resolver|nameserver)[\s"=:]+|:\/\/|bitmap:\S+ range |^header: range |\bpermit (?:ip|tcp|udp) (?:any|\S+ [\d.]+) (?:host )?)$/i;
/** A number that may be a length, a port or a range's end. */
const LOOSE_NUMBER = /^(?::\d|"?[\s,;|(-]{1,3}"?\/?(?:[2-9]|[1-9]\d\d?)(?![\w.:/-]))/;
/** As in nginx's `geo`, where the value says whether the address is listed. */
const OFF_VALUE = /^"?[\s,;:]+(?:0|""|off|no|false),?\s*$/i;

/** Finds the candidates in a piece of a statement, and checks each against the text right next to it. */
function readPart(text: string, { permits, refusal }: Wording): Candidate[] {
  const candidates = findCandidates(text, permits || refusal !== undefined || hasNoWords(text));
  const isPair = candidates.length === 2 && looksLikeRange(candidates as [Candidate, Candidate]);
  for (const candidate of candidates) {
    const { index, single, range } = candidate;
    if (!range) continue;
    const end = index + candidate.text.length;
    const [before, after] = [text.slice(Math.max(0, index - 80), index), text.slice(end, end + 20)];
    let fault: string | undefined;
    // `iptables -L` gives every rule a destination of /0.
    const isAnywhere = candidate !== candidates[0] && candidate.text.endsWith('/0');
    if (NOT_A_CLIENT.test(before) || isAnywhere) fault = "may not be a client's address";
    else if (OFF_VALUE.test(after)) fault = 'has a value that may turn it off';
    else if (isPair || /\/\d+(?:-|\s*~\s*)$/.test(before))
      fault = 'may be one end of a range; write FIRST-LAST, or give each its own line';
    else if (/^(?:[-/]|\s*~\s*)\d/.test(after) || (single && LOOSE_NUMBER.test(after)))
      fault = 'has a stray number after it';
    else if (permits && /\sto\s/.test(candidate.text)) fault = 'may be a range, or a client and a server';
    if (fault) Object.assign(candidate, { fault, range: undefined });
  }
  return candidates;
}

/** Two single addresses, of which one starts a block of eight and the other ends one. */
function looksLikeRange([start, end]: readonly [Candidate, Candidate]): boolean {
  if (!start.single || !end.single || !start.range || !end.range) return false;
  return start.range.first % 8n <= 1n && end.range.last % 8n >= 6n && start.range.first < end.range.last;
}
