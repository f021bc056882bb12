import { type Field, JSON_LAYOUTS, type JsonKeys } from './builtin.js';
import {
  HOLDS_ADDRESS,
  type Layout,
  LINE_START,
  literal,
  patternLayout,
  QUOTED,
  type Request,
  unescaped,
} from './layout.js';

type JsonObject = Record<string, unknown>;
/** The keys that lead to a value. */
type Path = readonly string[];
/** Only `other` can have more than one. */
type Paths = Partial<Record<Field, Path[]>>;

const OBJECT_START = new RegExp(`${LINE_START}\\{`);
/** How many arrangements of keys get a pattern of their own. */
const MOST_PATTERNS = 6;

/**
 * Reads JSON lines by their keys, in any order. Most logs repeat one arrangement of keys, so it makes a pattern from
 * each of the first few, which reads a line several times as fast as `JSON.parse`.
 */
export function jsonReader(only: string | undefined): Layout['read'] {
  const rows = JSON_LAYOUTS.filter(([name]) => only === undefined || name === only);
  const patterns: Layout[] = [];
  const read = (line: string): Request | undefined => {
    for (const pattern of patterns) {
      const request = pattern.read(line);
      if (request) return request;
    }
    const entry = OBJECT_START.test(line) && parseObject(line.slice(line.indexOf('{')));
    if (!entry) return undefined;
    const keys = Object.keys(entry);
    for (const [name, marker, wanted, decodeAgent] of rows) {
      const paths = keys.some((key) => marker.test(key)) ? locate(entry, wanted) : {};
      if (!paths.client) continue;
      if (patterns.length < MOST_PATTERNS && isSimple(line)) patterns.push(patternFor(name, entry, paths, decodeAgent));
      return requestOf(line, entry, paths, { name, read, decodeAgent: decodeAgent ?? String });
    }
    return undefined;
  };
  return read;
}

/** Whether a line is short and shallow enough for a pattern. Deep nesting would overflow the stack. */
function isSimple(line: string): boolean {
  return line.length < 8000 && line.split(/[[{]/, 200).length < 200;
}

function parseObject(line: string): JsonObject | undefined {
  // Some formats end in a comma, to be wrapped in an array later.
  const text = line.trimEnd().replace(/,$/, '');
  try {
    // Without `escape=json`, nginx writes \xHH, and a client could hide its requests by sending one quote.
    return JSON.parse(text.replace(/\\(\\|x)/g, (all, char) => (char === 'x' ? '\\u00' : all)));
  } catch {
    return undefined;
  }
}

function valueAt(entry: JsonObject, path: Path): unknown {
  return path.reduce<unknown>((value, key) => (value as JsonObject | undefined)?.[key], entry);
}

/** Text or a number, or a list of them, as for a header that was sent several times. */
function isText(value: unknown): boolean {
  if (Array.isArray(value)) return value.length > 0 && value.every((item) => typeof item !== 'object');
  return typeof value === 'string' || typeof value === 'number';
}

function plainKey(key: string): string {
  return key.toLowerCase().replace(/[_@-]/g, '');
}

/** Where this entry has each field. */
function locate(entry: JsonObject, wanted: JsonKeys): Paths {
  let byPlainKey: Map<string, string> | undefined;
  const pathTo = (name: string): Path => {
    if (name in entry) return [name];
    if (name.includes('.')) return name.split('.');
    byPlainKey ??= new Map(Object.keys(entry).map((key) => [plainKey(key), key]));
    return [byPlainKey.get(plainKey(name)) ?? name];
  };
  const paths: Paths = {};
  for (const [field, names] of Object.entries(wanted)) {
    const found: Path[] = [];
    for (const name of names) {
      const path = pathTo(name);
      if (!isText(valueAt(entry, path)) || path.join() === paths.client?.join()) continue;
      found.push(path);
      if (field !== 'other') break;
    }
    if (found.length > 0) paths[field as Field] = found;
    if (!paths.client) break;
  }
  return paths;
}

function requestOf(line: string, entry: JsonObject, paths: Paths, layout: Layout): Request {
  // A header that was sent several times is an array, whose text is its values with commas between.
  const texts = (field: Field): string[] => paths[field]?.map((path) => String(valueAt(entry, path))) ?? [];
  const text = (field: Field): string => texts(field)[0] ?? '';
  return {
    client: text('client'),
    forwarded: text('forwarded'),
    other: otherAddresses(texts('other'), text('client')),
    agent: text('agent'),
    time: paths.date && paths.clock ? `${text('date')}T${text('clock')}Z` : text('time'),
    status: text('status'),
    target: text('target'),
    query: text('query'),
    line,
    layout,
  };
}

/** The values that hold an address and are not the client's, each once. */
function otherAddresses(values: readonly string[], client: string | undefined): string {
  return values
    .filter((value, at) => value !== client && values.indexOf(value) === at && HOLDS_ADDRESS.test(value))
    .join(' ');
}

/** A layout for the lines that have this entry's keys, in its order, with values of the same types. */
function patternFor(name: string, entry: JsonObject, paths: Paths, decode?: Layout['decodeAgent']): Layout {
  const groups: Partial<Record<Field, number>> = {};
  const others: number[] = [];
  let groupCount = 0;
  const patternOf = (value: unknown, path: Path): string => {
    if (Array.isArray(value)) return `\\[${value.map((item) => patternOf(item, path)).join(', ?')}\\]`;
    if (typeof value === 'object' && value !== null) {
      const members = Object.entries(value).map(
        ([key, item]) => `${literal(JSON.stringify(key))} ?: ?${patternOf(item, [...path, key])}`,
      );
      return `\\{ ?${members.join(', ?')} ?\\}`;
    }
    const fields = (Object.keys(paths) as Field[]).filter((field) =>
      paths[field]?.some((each) => each.join() === path.join()),
    );
    if (fields.length > 0) groupCount++;
    for (const field of fields) groups[field] = groupCount;
    if (fields.includes('other')) others.push(groupCount);
    const open = fields.length > 0 ? '(' : '(?:';
    if (typeof value === 'string') return `"${open}${QUOTED})"`;
    return typeof value === 'number' ? `${open}[\\d.eE+-]+)` : `${open}${value === null ? 'null' : 'true|false'})`;
  };
  // A group holds one value, so a header that was sent twice is left to `JSON.parse`.
  const hasList = Object.values(paths)
    .flat()
    .some((path) => [valueAt(entry, path)].flat().length > 1);
  const pattern = hasList ? '(?!)' : `${patternOf(entry, [])},?`;
  const { client = 0, date, clock } = groups;
  const otherOf = (match: RegExpExecArray): string =>
    otherAddresses(
      others.map((group) => match[group] ?? ''),
      match[client],
    );
  return patternLayout(name, pattern, groups, {
    decodeAgent: decode ? (agent): string => decode(unescaped(agent)) : unescaped,
    timeOf: date && clock ? (match): string => `${match[date]}T${match[clock]}Z` : undefined,
    otherOf: others.length > 1 ? otherOf : undefined,
  });
}
