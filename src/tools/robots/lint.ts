import { isUtf8 } from 'node:buffer';
import { unescape as percentDecode } from 'node:querystring';
import { grouped, quote } from '../../base/text.js';
import { findAgent } from '../../catalogue/agents.js';
import type { RobotsFile } from './file.js';
import { type Line, MAX_LINE_BYTES, type Robots, textOf, tokenOf } from './parse.js';
import { webUrl } from './url.js';

export interface Warning {
  code: string;
  /** Null if it is about no one line. */
  line: number | null;
  message: string;
}

const PRIVATE =
  /admin|private|secret|confidential|internal|intranet|backup|passw|\/\.(git|env)|\.(sql|bak)\b|관리자|비공개|개인정보/i;

/** What is wrong with the text of a file, whoever reads it. */
export function* lint({ robots, truncated, html }: RobotsFile): Generator<Warning> {
  if (truncated) {
    const message = 'the file passes 500 KiB in this line; Google reads no further, and no crawler has to';
    yield { code: 'too-large', line: robots.raw.length, message };
  }
  if (html) {
    const message =
      'this is an HTML page: Yeti may take it for no file, Google uses only its valid lines, ' +
      'and neither follows a meta or script redirect';
    yield { code: 'html', line: null, message };
    return;
  }
  // The size limit may have cut the last character in two.
  const foreign = (truncated ? robots.raw.slice(0, -1) : robots.raw).findIndex(
    (raw) => raw.includes('\0') || (/[\x80-\xFF]/.test(raw) && !isUtf8(Buffer.from(raw, 'latin1'))),
  );
  if (foreign >= 0) {
    const message = 'this is not UTF-8, so crawlers miss or misread its rules; save the file as UTF-8';
    yield { code: 'not-utf8', line: foreign + 1, message };
    // In UTF-16 every line is unreadable, for this one reason.
    if (robots.groups.length === 0) return;
  }
  for (const line of robots.lines) {
    const [code, fault] = faultOf(line, robots) ?? [];
    if (code) yield { code, line: line.number, message: `${quote(textOf(robots, line.number), 60)} ${fault}` };
  }
  yield* sharedGroups(robots);
  const listed = robots.lines.find((line) => line.field === 'disallow' && PRIVATE.test(percentDecode(line.value)));
  if (listed) {
    const message = 'listing a private path does not protect it: anyone can read this file; require a login';
    yield { code: 'private-path', line: listed.number, message };
  }
  if (!robots.lines.some((line) => line.field === 'sitemap')) {
    yield { code: 'no-sitemap', line: null, message: 'there is no Sitemap line' };
  }
}

function faultOf(line: Line, robots: Robots): [code: string, fault: string] | undefined {
  const { field, key, value } = line;
  if (field === 'other') {
    if (key === 'crawl-delay') return ['ignored-line', 'is ignored by Google, and Naver does not document it'];
    const hidden = /%[89A-F]/i.test(key) ? ': its name holds a character that is not ASCII, perhaps invisible' : '';
    return ['ignored-line', `is ignored, since it is no User-agent, Allow, Disallow or Sitemap line${hidden}`];
  }
  if ((robots.raw[line.number - 1]?.length ?? 0) > MAX_LINE_BYTES) {
    return ['long-line', `is cut by Google after ${grouped(MAX_LINE_BYTES)} bytes`];
  }
  if (field === 'sitemap') {
    if (!webUrl(value)) return ['relative-sitemap', 'is ignored: a sitemap needs a full http(s):// URL'];
  } else if (field === 'user-agent') {
    const token = tokenOf(line);
    if (!token) return ['ignored-line', 'names no crawler, so its rules do not apply through it'];
    if (/[\s,%]/.test(value) || (findAgent(token) && !/^(\/|$)/.test(value.slice(token.length)))) {
      return ['misspelt-line', `names only ${quote(token, 40)}; write one token a line`];
    }
  } else if (line.number < (robots.groups[0]?.agents[0]?.number ?? Infinity)) {
    return ['ignored-line', 'is ignored, since no User-agent line comes before it'];
  } else if (/^[^/*]/.test(value)) {
    return ['ignored-line', 'matches nothing: a path starts with /'];
  } else if (/\s|%C2%A0|%E3%80%80|%E2%80%8B/.test(value)) {
    return ['misspelt-line', 'holds a space, perhaps invisible; write one path a line, and a space as %20'];
  }
  if (!line.misspelt) return undefined;
  return ['misspelt-line', `is read as "${field}:" by Google, but Yeti is assumed to ignore it`];
}

/** A Crawl-delay line looks as if it ended a group, but only Allow and Disallow do. */
function* sharedGroups({ lines, groups }: Robots): Generator<Warning> {
  const before = new Map<Line, Line | undefined>();
  lines.forEach((line, index) => {
    if (line.field === 'user-agent') before.set(line, lines[index - 1]);
  });
  for (const { agents, rules } of groups) {
    for (const [index, next] of agents.entries()) {
      const [agent, between] = [agents[index - 1], before.get(next)];
      if (!agent || !between || between === agent || !rules[0]) continue;
      const message =
        `this line does not end a group, so ${quote(agent.value, 40)} inherits the rules of ${quote(next.value, 40)}, ` +
        `from line ${rules[0].number}; add "Allow: /" or rules of its own here`;
      yield { code: 'shared-group', line: between.number, message };
    }
  }
}
