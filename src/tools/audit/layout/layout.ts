import { type TimePart, timeJoiner } from './time.js';

/** The fields of one log line, as logged: one character a byte, escapes included. A missing field is empty. */
export interface Request {
  /** The peer, or the client that the server itself has resolved. */
  client: string;
  /** X-Forwarded-For. */
  forwarded: string;
  /** The fields of uncertain meaning. If one holds a second address, the line does not say which is the peer. */
  other: string;
  /** What follows the first field after the agent, in a layout that only takes that field for X-Forwarded-For. */
  trailing: string | undefined;
  agent: string;
  time: string;
  status: string;
  /** What a firewall or a proxy says that it did with the request. */
  action: string;
  /** A path, a URL or a whole request line. */
  target: string;
  /** The query, where it has a field of its own. */
  query: string;
  /** The whole line, without a collector's part. */
  line: string;
  layout: Layout;
}

/** What a line can hold: a part of a request, or a part of its time. */
export type Field = Exclude<keyof Request, 'line' | 'layout'> | TimePart;

/** One way to write requests as lines. */
export interface Layout {
  name: string;
  /** Reads one line, which ends in its line feed. */
  read(line: string): Request | undefined;
  /** The header that a logged agent stands for. */
  decodeAgent(agent: string): string;
  /** Matches a line about a request that has a line of its own too. */
  repeats: RegExp | undefined;
}

/** The text between double quotes, where a backslash escapes the next character. */
export const QUOTED = String.raw`[^"\\]*(?:\\.[^"\\]*)*`;
/** What may come before a line: a byte order mark, indentation, or the hole that `copytruncate` leaves. */
export const LINE_START = String.raw`^(?:\xef\xbb\xbf)?\0*(?!\0)(?:[ \t]{1,32}?)??`;
export const LINE_END = String.raw`[ \t\r]*\n`;
/** Finds an address that stands as a word, as a version such as Chrome/130.0.0.0 does not. */
export const HOLDS_ADDRESS = /(?<![\w/.:])(?:\d{1,3}(?:\.\d{1,3}){3}(?![\w.])|[\da-f]{4}:[\da-f]{0,4}:)/i;

/** Gives the values in a line from index 1 on, as a regular expression does, or null if the line does not fit. */
export type Split = (line: string) => (string | undefined)[] | null;
/** The index of each field's value. Only `other` can have more than one. */
export type Groups = [Field, number][];

interface LayoutOptions {
  decodeAgent?: Layout['decodeAgent'] | undefined;
  repeats?: Layout['repeats'];
  /** The zone of a time that is logged in parts, and has none. */
  zone?: string;
  /** Whether the only `other` field that holds an address stands in for a missing X-Forwarded-For. */
  isOtherForwarded?: boolean;
}

export function splitter(pattern: string): Split {
  const regex = new RegExp(`${LINE_START}${pattern}${LINE_END}`);
  return (line) => regex.exec(line);
}

export function fieldLayout(name: string, split: Split, groups: Groups, options: LayoutOptions): Layout {
  const { decodeAgent = unescaped, repeats, zone = '', isOtherForwarded } = options;
  const indexes: Partial<Record<Field, number>> = Object.fromEntries(groups);
  const { client = 0, forwarded = 0, agent = 0, time = 0, status = 0, action = 0, target = 0, query = 0 } = indexes;
  const { trailing } = indexes;
  const others = groups.flatMap(([field, index]) => (field === 'other' ? index : []));
  const joinTime = time ? undefined : timeJoiner(indexes, zone);
  const layout: Layout = {
    name,
    decodeAgent,
    repeats,
    read(line: string): Request | undefined {
      const values = split(line);
      if (!values) return undefined;
      // A field that the layout lacks reads this one.
      values[0] = '';
      let other = '';
      let count = 0;
      for (const index of others) {
        const value = values[index] ?? '';
        if (value.length < 7 || value === other || !HOLDS_ADDRESS.test(value)) continue;
        other = count === 0 ? value : `${other} ${value}`;
        count++;
      }
      const standsIn = isOtherForwarded && !forwarded && count === 1;
      return {
        client: values[client] ?? '',
        forwarded: standsIn ? other : (values[forwarded] ?? ''),
        other,
        trailing: trailing ? (values[trailing] ?? '') : undefined,
        agent: values[agent] ?? '',
        time: joinTime ? joinTime(values) : (values[time] ?? ''),
        status: values[status] ?? '',
        action: values[action] ?? '',
        target: values[target] ?? '',
        query: values[query] ?? '',
        line,
        layout,
      };
    },
  };
  return layout;
}

/** A pattern that matches exactly this text, as its UTF-8 bytes. */
export function literal(text: string): string {
  return Buffer.from(text)
    .toString('latin1')
    .replace(/[\\^$.*+?()[\]{}|-]/g, '\\$&');
}

const CONTROLS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** Undoes the escapes of nginx, Apache and JSON. */
export function unescaped(text: string): string {
  if (!text.includes('\\')) return text;
  return text.replace(/\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|[bfnrtv"/\\])/g, (code) =>
    code.length > 2
      ? String.fromCharCode(Number.parseInt(code.slice(2), 16))
      : (CONTROLS[code.charAt(1)] ?? code.charAt(1)),
  );
}

/** CloudFront percent-encodes an agent, in older logs twice. */
export function cloudFrontDecoded(agent: string): string {
  return percentDecoded(agent.replaceAll('%25', '%'));
}

/** Undoes percent-encoding, to one character a byte. */
export function percentDecoded(text: string): string {
  return text.replace(/%[\da-f]{2}/gi, (code) => String.fromCharCode(Number.parseInt(code.slice(1), 16)));
}
