import { UsageError } from '../../../base/errors.js';
import type { Part } from './format.js';
import { fieldLayout, type Groups, HOLDS_ADDRESS, type Layout, literal, QUOTED, splitter } from './layout.js';
import { VARIABLES, type Variable } from './variables.js';

/** The variables that hold a header or a part of the URL, and so may hold a few separators. */
const FREE_TEXT =
  /^(?:(?:sent_)?http_|host|cookie_|arg|_?query|remote_user|request$|request_uri|request_body|(?:document_)?uri)/;

/** Turns a server's format string into a layout. */
export function compileFormat(name: string, parts: readonly Part[], decodeAgent?: Layout['decodeAgent']): Layout {
  const used = chooseVariables(parts);
  const groups: Groups = [];
  let [pattern, quotes, groupCount, bareAgent] = ['', 0, 0, false];
  parts.forEach((part, index) => {
    if ('text' in part) {
      pattern += literal(part.text);
      quotes += part.text.split('"').length - 1;
      return;
    }
    const { role, secondRole, pattern: known } = variableNamed(part.variable);
    const inQuotes = quotes % 2 === 1;
    const value = known ?? textPattern(part.variable, parts.slice(index + 1), inQuotes);
    const hasGroup = /(?<!\\)\((?!\?)/.test(known ?? '');
    const isUsed = role !== undefined && (role === 'other' || used.get(role) === part);
    // The field before must not take the start of the list.
    if (role === 'forwarded' && !known && !pattern.endsWith(', ')) pattern += '(?<![\\da-f], )';
    pattern += isUsed && !hasGroup ? `(${value})` : `(?:${value})`;
    if (isUsed || hasGroup) groupCount++;
    if (isUsed) groups.push([role, groupCount]);
    if (secondRole) groups.push([secondRole, ++groupCount]);
    if (isUsed && role === 'agent') bareAgent = !inQuotes && !known;
  });
  const hasClient = used.has('client');
  if (!used.has('agent')) throw lacks('User-Agent', '$http_user_agent or %{User-Agent}i');
  if (!hasClient && !used.has('forwarded')) throw lacks("client's address", '$remote_addr or %a');

  const layout = fieldLayout(name, splitter(pattern), groups, { decodeAgent });
  return bareAgent || !hasClient ? checked(layout, bareAgent, !hasClient) : layout;
}

function variableNamed(name: string): Variable {
  return Object.hasOwn(VARIABLES, name) ? (VARIABLES[name] as Variable) : {};
}

function lacks(field: string, names: string): UsageError {
  return new UsageError(`--log-format has no field for the ${field} (${names}); put the format in single quotes`);
}

/** For each role, the part that supplies it. */
function chooseVariables(parts: readonly Part[]): Map<Variable['role'], Part> {
  const used = new Map<Variable['role'], Part>();
  for (const [name, { role }] of Object.entries(VARIABLES)) {
    const part = parts.find((each, at) => nameOf(each) === name && !runsOn(name, nameOf(parts[at + 1])));
    if (part && !used.has(role)) used.set(role, part);
  }
  return used;
}

function nameOf(part: Part | undefined): string | undefined {
  return part && 'variable' in part ? part.variable : undefined;
}

/** In `$uri$args` no "?" shows where the path ends, so any of it may be the query, and none is used. */
function runsOn(name: string, next: string | undefined): boolean {
  return /^(?:document_)?uri$/.test(name) && next !== undefined && next !== 'is_args' && next !== '_query';
}

/**
 * The pattern of free text. Servers escape quotes, so a quoted field ends for certain. Otherwise only the agent may
 * hold any number of separators; that keeps a match unambiguous, and its time short on any line.
 */
function textPattern(name: string, rest: readonly Part[], inQuotes: boolean): string {
  const next = rest.find((part) => 'text' in part)?.text ?? '\r';
  const separator = literal(next.charAt(0));
  const anyBut = (chars: string): string =>
    inQuotes ? String.raw`[^"\\\n${chars}]*(?:\\.[^"\\\n${chars}]*)*` : String.raw`[^\r\n${chars}]*`;
  // With no separator, as in $host$request_uri and %U%q, the next field's first character ends this one.
  const neighbour = nameOf(rest[0]);
  if (neighbour?.endsWith('uri')) return anyBut('/ ');
  if (neighbour && name.endsWith('uri')) {
    // nginx writes "-" for an empty $args.
    const path = anyBut(`?${separator}`);
    return neighbour === 'is_args' ? `${path}(?=\\?)|${path}(?=-[${separator}\\n])|${path}` : path;
  }
  if (inQuotes && next.startsWith('"')) return QUOTED;
  if (rest.length === 0 || next.startsWith('\t')) return anyBut('\\t');
  if (name === 'http_user_agent') return anyBut('');
  if (name === 'remote_user' && next.startsWith(' [')) return VARIABLES._user?.pattern as string;
  const word = anyBut(separator);
  if (name === 'request') return `[A-Z]+ ${anyBut(' ')} HTTP/[\\d.]+|(?!HTTP/)${word}`;
  // A list of addresses, or nginx's list of what each upstream did.
  if (VARIABLES[name]?.role === 'forwarded') return `${anyBut(`, ${separator}`)}(?:, ?${anyBut(`, ${separator}`)})*`;
  if (name.startsWith('upstream_')) return `${word}(?:(?:(?<=,) |, | : )${word}){0,9}?`;
  return FREE_TEXT.test(name) ? `${word}(?:${separator}${word}){0,4}?` : word;
}

/** What a pattern alone cannot do. */
function checked(layout: Layout, bareAgent: boolean, onlyForwarded: boolean): Layout {
  return {
    ...layout,
    read(line: string): ReturnType<Layout['read']> {
      const request = layout.read(line);
      // Separators in another field have pushed the real address into the agent, and the address read is forged.
      if (!request || (bareAgent && HOLDS_ADDRESS.test(request.agent))) return undefined;
      if (onlyForwarded) {
        // The last address in the list is the one that the site's own server or proxy wrote.
        const comma = request.forwarded.lastIndexOf(',');
        request.client = request.forwarded.slice(comma + 1).trim() || '-';
        request.forwarded = request.forwarded.slice(0, Math.max(0, comma));
      }
      return request;
    },
  };
}
