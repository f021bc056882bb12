/** The fields of one log line, as logged: one character a byte, escapes included. A missing field is empty. */
export interface Request {
  /** The peer, or the client that the server itself has resolved. */
  client: string;
  /** X-Forwarded-For. */
  forwarded: string;
  /** A field of uncertain meaning. If it holds a second address, the line does not say which is the peer. */
  other: string;
  agent: string;
  time: string;
  status: string;
  /** A path, a URL or a whole request line. */
  target: string;
  /** The query, where it has a field of its own. */
  query: string;
  /** The whole line, without a collector's part. */
  line: string;
  layout: Layout;
}

export type Role = Exclude<keyof Request, 'line' | 'layout'>;

/** One way to write requests as lines. */
export interface Layout {
  name: string;
  /** Reads one line, which ends in its line feed. */
  read(line: string): Request | undefined;
  /** The header that a logged agent stands for. */
  decodeAgent(agent: string): string;
  /** What follows the agent in a line that it has read, if it allows fields there that it does not name. */
  trailingOf?: ((line: string) => string) | undefined;
}

/** The text between double quotes, where a backslash escapes the next character. */
export const QUOTED = String.raw`[^"\\]*(?:\\.[^"\\]*)*`;
/** What may come before a line: a byte order mark, indentation, or the hole that `copytruncate` leaves. */
export const LINE_START = String.raw`^(?:\xef\xbb\xbf)?\0*(?!\0)(?:[ \t]{1,32}?)??`;
export const LINE_END = String.raw`[ \t\r]*\n`;
/** Finds an address that stands as a word, as a version such as Chrome/130.0.0.0 does not. */
export const HOLDS_ADDRESS = /(?<![\w/.:])(?:\d{1,3}(?:\.\d{1,3}){3}(?![\w.])|[\da-f]{4}:[\da-f]{0,4}:)/i;

/** For each role, the number of the pattern's group that holds it. */
export type Groups = Partial<Record<Role | 'user', number>>;

interface PatternOptions extends Partial<Pick<Layout, 'decodeAgent' | 'trailingOf'>> {
  /** For a time that several groups hold. */
  timeOf?: ((match: RegExpExecArray) => string) | undefined;
  /** For several fields of uncertain meaning. */
  otherOf?: ((match: RegExpExecArray) => string) | undefined;
}

/** A layout that one regular expression reads. */
export function patternLayout(name: string, pattern: string, groups: Groups, options: PatternOptions = {}): Layout {
  const { decodeAgent = unescaped, trailingOf, timeOf, otherOf } = options;
  const regex = new RegExp(`${LINE_START}${pattern}${LINE_END}`);
  const { client = 0, forwarded = 0, other = 0, agent = 0, time = 0, status = 0, target = 0, query = 0 } = groups;
  const { user = 0 } = groups;
  const layout: Layout = {
    name,
    decodeAgent,
    trailingOf,
    read(line: string): Request | undefined {
      const match = regex.exec(line);
      if (!match) return undefined;
      // A role with no group reads this one.
      match[0] = '';
      // Some servers are set to log X-Forwarded-For in the user's place.
      const userName = match[user] ?? '';
      const second = otherOf ? otherOf(match) : (match[other] ?? '');
      return {
        client: match[client] ?? '',
        forwarded: match[forwarded] ?? '',
        other: userName.length > 2 ? `${second} ${userName}`.trimStart() : second,
        agent: match[agent] ?? '',
        time: timeOf ? timeOf(match) : (match[time] ?? ''),
        status: match[status] ?? '',
        target: match[target] ?? '',
        query: match[query] ?? '',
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
