import { LRUCache } from 'lru-cache';
import { compileFormat } from './compile.js';
import { mayNameClient } from './doubt.js';
import { nginxParts, type Part } from './format.js';
import { JSON_LAYOUTS, type JsonLayout } from './json-layouts.js';
import {
  type Field,
  fieldLayout,
  type Layout,
  LINE_START,
  literal,
  QUOTED,
  type Request,
  type Split,
  splitter,
  unescaped,
} from './layout.js';

/** The text of each value in an object, by its keys with dots between. */
type Values = Map<string, string>;
/** The keys that hold each field. Only `other` can have more than one. */
type Keys = [Field, string][];

const OBJECT_START = new RegExp(`${LINE_START}\\{`);
/** How many arrangements of keys get a pattern of their own. */
const MOST_PATTERNS = 6;
const MOST_DEPTH = 6;

/**
 * Reads JSON lines by their keys, in any order. Most logs repeat one arrangement of keys, so it makes a pattern from
 * each of the first few, which reads a line several times as fast as `JSON.parse`.
 */
export function jsonReader(only: string | undefined): Layout['read'] {
  const rows = JSON_LAYOUTS.filter(({ name }) => only === undefined || name === only);
  const patterns: Layout[] = [];
  const byKeys = new LRUCache<string, Layout>({
    max: 500,
    maxSize: 1e6,
    sizeCalculation: (_, keys) => keys.length + 1,
  });
  /** Of the line that is being read. */
  let values: Values;

  const learn = (entry: unknown, line: string): Layout | undefined => {
    const present = [...values.keys()];
    for (const row of rows) {
      const keys = present.some((key) => row.marker.test(key)) ? locate(values, row) : [];
      if (keys[0]?.[0] !== 'client') continue;
      if (patterns.length < MOST_PATTERNS && isSimple(line)) patterns.push(patternFor(entry, row, keys));
      const used = ['', ...keys.map(([, key]) => key)];
      return layoutOf(row, keys, used, () => used.map((key) => values.get(key)), String);
    }
    return undefined;
  };

  return (line) => {
    for (const pattern of patterns) {
      const request = pattern.read(line);
      if (request) return request;
    }
    const entry = parseObject(line);
    values = valuesOf(entry);
    const arrangement = JSON.stringify([...values.keys()]);
    const layout = byKeys.get(arrangement) ?? learn(entry, line);
    if (layout) byKeys.set(arrangement, layout);
    return layout?.read(line);
  };
}

/** Reads lines by a format that is a JSON object, whatever their order of keys and whatever else they hold. */
export function jsonFormatReader(name: string, parts: readonly Part[]): Layout['read'] {
  const template = parts.map((part) => ('text' in part ? part.text : `\${${part.variable}}`)).join('');
  // A number's variable stands outside quotes.
  const quoted = template.replace(new RegExp(`"${QUOTED}"|(\\$[^\\s,\\]]*?\\})(?=[\\s,\\]}])`, 'g'), (all, bare) =>
    bare ? `"${bare}"` : all,
  );
  const fields = [...valuesOf(parseObject(Buffer.from(quoted).toString('latin1')))].filter(([, format]) =>
    format.includes('$'),
  );
  if (fields.length === 0) return () => undefined;
  const { read } = compileFormat(name, nginxParts(fields.map(([, format]) => `"${format}"`).join(' ')));
  return (line): Request | undefined => {
    const values = valuesOf(parseObject(line));
    if (values.size === 0) return undefined;
    const request = read(`${fields.map(([key]) => JSON.stringify(values.get(key) ?? '')).join(' ')}\n`);
    return request && Object.assign(request, { line });
  };
}

/** Whether a line is short and shallow enough for a pattern. Deep nesting would overflow the stack. */
function isSimple(line: string): boolean {
  return line.length < 8000 && line.split(/[[{]/, 200).length < 200;
}

function parseObject(line: string): unknown {
  if (!OBJECT_START.test(line)) return undefined;
  // Some formats end in a comma, to be wrapped in an array later.
  const text = line.slice(line.indexOf('{')).trimEnd().replace(/,$/, '');
  try {
    // Without `escape=json`, nginx writes \xHH, and a client could hide its requests by sending one quote.
    return JSON.parse(text.replace(/\\(\\|x)/g, (all, char) => (char === 'x' ? '\\u00' : all)));
  } catch {
    return undefined;
  }
}

function join(path: string, key: string): string {
  return path === '' ? key : `${path}.${key}`;
}

/** A header that was sent several times has commas between its values. A list of `{name, value}` is as an object. */
function valuesOf(entry: unknown): Values {
  const values: Values = new Map();
  const visit = (value: unknown, path: string, depth: number): void => {
    if (typeof value === 'string' || typeof value === 'number') {
      values.set(path, values.has(path) ? `${values.get(path)},${value}` : String(value));
    } else if (depth > MOST_DEPTH || typeof value !== 'object' || value === null) {
      return;
    } else if (Array.isArray(value)) {
      for (const item of value) {
        if (typeof item?.name === 'string') visit(item.value, join(path, item.name.toLowerCase()), depth + 1);
        else visit(item, path, depth + 1);
      }
    } else {
      for (const [key, item] of Object.entries(value)) visit(item, join(path, key), depth + 1);
    }
  };
  visit(entry, '', 0);
  return values;
}

function plainKey(key: string): string {
  return key.toLowerCase().replace(/[_@-]/g, '');
}

/** Where an entry has each of a layout's fields, the client first. */
function locate(values: Values, { keys: wanted, isOpen }: JsonLayout): Keys {
  const byPlainKey = new Map([...values.keys()].map((key) => [plainKey(key), key]));
  const unknown = new Set(values.keys());
  const keys: Keys = [];
  for (const [field, names] of Object.entries(wanted) as [Field, string[]][]) {
    const found = names
      .flatMap((name) => (values.has(name) ? name : (byPlainKey.get(plainKey(name)) ?? [])))
      .filter((key) => key !== keys[0]?.[1]);
    for (const key of found) unknown.delete(key);
    for (const key of field === 'other' ? found : found.slice(0, 1)) keys.push([field, key]);
  }
  if (isOpen) for (const key of unknown) if (mayNameClient(key)) keys.push(['other', key]);
  return keys;
}

/** `split` gives the values of the `used` keys, and `decode` gives the text that such a value stands for. */
function layoutOf(row: JsonLayout, keys: Keys, used: string[], split: Split, decode: Layout['decodeAgent']): Layout {
  const { name, decodeAgent = String, repeats } = row;
  return fieldLayout(
    name,
    split,
    keys.map(([field, key]) => [field, used.lastIndexOf(key)]),
    { decodeAgent: (agent) => decodeAgent(decode(agent)), repeats, zone: 'Z' },
  );
}

/** A layout for the lines that have this entry's keys, in its order, with values of the same types. */
function patternFor(entry: unknown, row: JsonLayout, keys: Keys): Layout {
  const used = [''];
  const patternOf = (value: unknown, path: string): string => {
    const isUsed = keys.some(([, key]) => key === path);
    if (Array.isArray(value)) {
      // A group holds one value, so the rest is left to `JSON.parse`.
      if ((isUsed && value.length > 1) || value.some((item) => typeof item === 'object')) return '(?!)';
      return `\\[${value.map((item) => patternOf(item, path)).join(', ?')}\\]`;
    }
    if (typeof value === 'object' && value !== null) {
      const members = Object.entries(value).map(
        ([key, item]) => `${literal(JSON.stringify(key))} ?: ?${patternOf(item, join(path, key))}`,
      );
      return `\\{ ?${members.join(', ?')} ?\\}`;
    }
    if (isUsed) used.push(path);
    const open = isUsed ? '(' : '(?:';
    if (typeof value === 'string') return `"${open}${QUOTED})"`;
    return typeof value === 'number' ? `${open}[\\d.eE+-]+)` : `${open}${value === null ? 'null' : 'true|false'})`;
  };
  return layoutOf(row, keys, used, splitter(`${patternOf(entry, '')},?`), unescaped);
}
