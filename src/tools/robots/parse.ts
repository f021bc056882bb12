import { LINE_END } from '../../base/text.js';

/** Google reads this much of a file, and RFC 9309 asks no more of any crawler. */
export const MAX_BYTES = 512_000;
/** Google cuts a line here. */
export const MAX_LINE_BYTES = 16_663;

/** A line that holds more than a comment. Its `key` and `value` are ASCII: other bytes are percent-encoded. */
export interface Line {
  number: number;
  field: 'user-agent' | 'allow' | 'disallow' | 'sitemap' | 'other';
  key: string;
  value: string;
  /** Only Google's leniency makes it this field: the name is misspelt, or the colon is missing. */
  misspelt: boolean;
}

export interface Group {
  agents: Line[];
  rules: Line[];
}

export interface Robots {
  /** Every line as it stands in the file, one character a byte. */
  raw: string[];
  lines: Line[];
  groups: Group[];
}

/** Google takes any name that starts with one of these. */
const SPELLINGS: readonly [Line['field'], RegExp][] = [
  ['disallow', /^(disallow|diss?alow|dissallow|diasllow|disallaw)/],
  ['allow', /^allow/],
  ['user-agent', /^user[- ]?agent/],
  ['sitemap', /^site-?map/],
];

/** Reads any bytes at all: what is not a rule is skipped, as crawlers do. */
export function parseRobots(bytes: Buffer): Robots {
  const raw = bytes
    .toString('latin1', 0, MAX_BYTES)
    .replace(/^\xEF(\xBB\xBF?)?/, '')
    .split(LINE_END);
  const lines = raw.map((text, index) => parseLine(text, index + 1)).filter((line) => line !== undefined);
  const groups: Group[] = [];
  for (const line of lines) {
    const group = groups.at(-1);
    if (line.field === 'allow' || line.field === 'disallow') group?.rules.push(line);
    if (line.field !== 'user-agent') continue;
    // Only a rule ends a run of User-agent lines. One that names nobody still starts a group.
    if (group?.rules.length === 0) group.agents.push(line);
    else groups.push({ agents: [line], rules: [] });
  }
  return { raw, lines, groups };
}

function parseLine(raw: string, number: number): Line | undefined {
  const comment = raw.indexOf('#');
  // Encoded first, since `trim` would take the byte A0, which ends many Korean syllables, for a space.
  const text = raw
    .slice(0, Math.min(comment < 0 ? raw.length : comment, MAX_LINE_BYTES))
    .replace(/[\x80-\xFF]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`)
    .trim();
  if (!text) return undefined;
  const colon = text.indexOf(':');
  const gap = colon < 0 ? /^(\S+)[ \t]+\S+$/.exec(text)?.[1]?.length : colon;
  if (!gap) return { number, field: 'other', key: '', value: text, misspelt: false };
  const key = text.slice(0, gap).trimEnd().toLowerCase();
  const field = SPELLINGS.find(([, spelling]) => spelling.test(key))?.[0] ?? 'other';
  const misspelt = field !== 'other' && (key !== field || colon < 0);
  return { number, field, key, value: text.slice(gap + 1).trimStart(), misspelt };
}

/** Whom a User-agent line names: `*`, or its value up to the first character that no token has. */
export function tokenOf(line: Line): string {
  return /^(\*(?!\S)|[A-Za-z_-]*)/.exec(line.value)?.[0] ?? '';
}

/** A line as its author sees it. */
export function textOf(robots: Robots, number: number): string {
  return Buffer.from(robots.raw[number - 1] ?? '', 'latin1').toString();
}
