import { JSON_LAYOUTS, type JsonKeys } from './builtin.js';
import {
  type Groups,
  type Layout,
  LINE_START,
  literal,
  patternLayout,
  QUOTED,
  type Request,
  type Role,
} from './layout.js';

type JsonObject = Record<string, unknown>;
/** The keys that lead to a value. */
type Path = readonly string[];
type Paths = Partial<Record<Role, Path>>;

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
    for (const [name, marker, wanted] of rows) {
      const paths = keys.some((key) => marker.test(key)) ? locate(entry, wanted) : {};
      if (!paths.client) continue;
      if (patterns.length < MOST_PATTERNS && isSimple(line)) patterns.push(patternFor(name, entry, paths));
      return requestOf(entry, paths, { name, read, decodeAgent: String });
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

/** Where this entry has each role. */
function locate(entry: JsonObject, wanted: JsonKeys): Paths {
  let byPlainKey: Map<string, string> | undefined;
  const pathTo = (name: string): Path => {
    if (name in entry) return [name];
    if (name.includes('.')) return name.split('.');
    byPlainKey ??= new Map(Object.keys(entry).map((key) => [plainKey(key), key]));
    return [byPlainKey.get(plainKey(name)) ?? name];
  };
  const paths: Paths = {};
  for (const [role, names] of Object.entries(wanted)) {
    for (const name of names) {
      const path = pathTo(name);
      if (!isText(valueAt(entry, path)) || path.join() === paths.client?.join()) continue;
      paths[role as Role] = path;
      break;
    }
    if (!paths.client) break;
  }
  return paths;
}

function requestOf(entry: JsonObject, paths: Paths, layout: Layout): Request {
  // A header that was sent several times is an array, whose text is its values with commas between.
  const text = (path: Path | undefined): string => (path ? String(valueAt(entry, path)) : '');
  return {
    client: text(paths.client),
    forwarded: text(paths.forwarded),
    other: text(paths.other),
    agent: text(paths.agent),
    time: text(paths.time),
    status: text(paths.status),
    target: text(paths.target),
    query: text(paths.query),
    layout,
  };
}

/** A layout for the lines that have this entry's keys, in its order, with values of the same types. */
function patternFor(name: string, entry: JsonObject, paths: Paths): Layout {
  const groups: Groups = {};
  let groupCount = 0;
  const patternOf = (value: unknown, path: Path): string => {
    if (Array.isArray(value)) return `\\[${value.map((item) => patternOf(item, path)).join(', ?')}\\]`;
    if (typeof value === 'object' && value !== null) {
      const members = Object.entries(value).map(
        ([key, item]) => `${literal(JSON.stringify(key))} ?: ?${patternOf(item, [...path, key])}`,
      );
      return `\\{ ?${members.join(', ?')} ?\\}`;
    }
    const roles = (Object.keys(paths) as Role[]).filter((role) => paths[role]?.join() === path.join());
    if (roles.length > 0) groupCount++;
    for (const role of roles) groups[role] = groupCount;
    const open = roles.length > 0 ? '(' : '(?:';
    if (typeof value === 'string') return `"${open}${QUOTED})"`;
    return typeof value === 'number' ? `${open}[\\d.eE+-]+)` : `${open}${value === null ? 'null' : 'true|false'})`;
  };
  // A group holds one value, so a header that was sent twice is left to `JSON.parse`.
  const hasList = Object.values(paths).some((path) => [valueAt(entry, path)].flat().length > 1);
  const pattern = hasList ? '(?!)' : `${patternOf(entry, [])},?`;
  return patternLayout(name, pattern, groups);
}
