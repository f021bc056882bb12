import assert from 'node:assert/strict';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import robotsParser from 'robots-parser';
import { grouped, plural } from '../../src/base/text.js';
import { parseRobots } from '../../src/tools/robots/parse.js';
import { rulesFor } from '../../src/tools/robots/rules.js';
import { parseUrl } from '../../src/tools/robots/url.js';
import { tempDir } from '../../test/support/cleanup.js';
import { CLI, ROOT } from '../../test/support/machine.js';
import { execute, race } from './harness.js';

export const needs = [];

const SITE = 'https://www.example.go.kr';
const WORDS = ['board', 'notice', 'news', 'search', 'files', 'policy', 'data', 'minwon', 'intro', 'event', '민원'];
const ENDINGS = ['', '/', '.do', '.html', '.pdf', '.do?page=2', '?sort=date&print=1'];

/** The work of `robots check --urls --json` for two agents, less the lines, for which it would match twice. */
const PEER = `
  const { readFileSync } = require('node:fs');
  const robots = require('robots-parser')('${SITE}/robots.txt', readFileSync(process.argv[1], 'utf8'));
  const results = [];
  for (const url of readFileSync(process.argv[2], 'utf8').split('\\n')) {
    for (const agent of ['Googlebot', 'Yeti']) {
      results.push({ agent, url, allowed: robots.isAllowed(url, agent) });
    }
  }
  process.stdout.write(JSON.stringify({ results }));`;

let seed = 1;
function below(limit: number): number {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}
const pick = (items: string[]): string => items[below(items.length)];
const folder = (spread: number): string => `/${pick(WORDS)}/${pick(WORDS)}${below(spread)}`;

/** Of ten rules, six are plain, two have a star inside, and two start with one. */
function robotsOf(bytes: number, spread: number): string {
  let text = `Sitemap: ${SITE}/sitemap.xml\nUser-agent: *\n`;
  for (let index = 0, size = text.length; size < bytes - 100; index++) {
    const shape = index % 10;
    const pattern =
      shape < 6
        ? `${folder(spread)}/`
        : shape < 8
          ? `${folder(spread)}/*.pdf$`
          : `/*${pick(WORDS)}${below(spread)}/*print=`;
    const line = `${below(5) ? 'Disallow' : 'Allow'}: ${pattern}\n`;
    text += line;
    size += Buffer.byteLength(line);
  }
  return text;
}

async function compare(name: string, text: string, count: number, spread: number, rounds: number): Promise<void> {
  const urls = Array.from({ length: count }, () => `${SITE}${folder(spread)}/${below(1e6)}${pick(ENDINGS)}`);
  const title = `${plural(count, 'URL')}, ${name} (${grouped(Buffer.byteLength(text))} bytes)`;
  const [file, list] = [join(tempDir(), 'robots.txt'), join(tempDir(), 'urls.txt')];
  writeFileSync(file, text);
  writeFileSync(list, urls.join('\n'));

  /** Every run of either contender must give the verdicts of the first. */
  let expected: boolean[] | undefined;
  const contender = <T>(label: string, run: () => T, verdicts: (output: T) => boolean[]) => {
    let output: T;
    return {
      name: label,
      run: () => {
        output = run();
      },
      check: () => {
        expected ??= verdicts(output);
        assert.equal(expected.length, count);
        assert.deepEqual(verdicts(output), expected);
      },
    };
  };
  const same = (verdicts: boolean[]): boolean[] => verdicts;
  const ours = (): boolean[] => {
    const { match } = rulesFor(parseRobots(Buffer.from(text)), ['Googlebot', '*'], 'google');
    return urls.map((url) => match(parseUrl(url).path)?.allow ?? true);
  };
  const theirs = (): boolean[] => {
    const robots = robotsParser(`${SITE}/robots.txt`, text);
    return urls.map((url) => robots.isAllowed(url, 'Googlebot'));
  };
  if (count > 1) {
    const matchers = [contender('crawlgate', ours, same), contender('robots-parser', theirs, same)];
    await race(`robots.txt matcher: ${title}`, matchers, rounds);
  }

  const out = join(tempDir(), 'out.json');
  const node =
    (...args: string[]) =>
    (): void => {
      const fd = openSync(out, 'w');
      execute([process.execPath, ...args], { cwd: ROOT, stdio: ['ignore', fd, 'pipe'] }, [0, 4]);
      closeSync(fd);
    };
  const yeti = (): boolean[] =>
    JSON.parse(readFileSync(out, 'utf8')).results.flatMap(({ agent, allowed }) => (agent === 'Yeti' ? allowed : []));
  const commands = [
    contender('crawlgate', node(CLI, 'robots', 'check', file, '--urls', list, '--json'), yeti),
    contender('robots-parser', node('-e', PEER, file, list), yeti),
  ];
  await race(`robots check, whole process: ${title}`, commands, rounds);
}

export default async function run(): Promise<void> {
  const small = robotsOf(1000, 2);
  await compare('a small file', small, 1, 2, 15);
  await compare('a small file', small, 100_000, 2, 5);
  // One round, because the peer is slow on it.
  await compare('a 500 KiB file', robotsOf(512_000, 500), 10_000, 500, 1);
}
