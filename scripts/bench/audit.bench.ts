import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AGENTS } from '../../src/catalogue/agents.js';
import { SAMPLE } from '../../test/support/feeds.js';
import { gateway } from '../../test/support/gateway.js';
import { BINGBOT, combined, generateLog, iis, nginxJson, YETI } from '../../test/support/logs.js';
import { CLI, DATA } from '../../test/support/machine.js';
import { realPrefixes } from '../../test/support/ranges.js';
import { type Contender, execute, race, report } from './harness.js';
import { PACKED_NODE, packagedProgram } from './packaged.js';

export const needs = ['data', 'grepcidr', 'gzip', PACKED_NODE];

/** The shortest words that find every catalogued agent, since fewer words make grep faster. */
const NAMES = AGENTS.map(({ token }) => (/google/i.test(token) ? 'google' : token.toLowerCase()))
  .filter(
    (name, index, all) => all.indexOf(name) === index && !all.some((other) => other !== name && name.includes(other)),
  )
  .join('|');
const GREP = `grep -iE '${NAMES}'`;
/** These print the client of each line whose agent has one of the names. */
const COMBINED = `awk -F'"' 'tolower($6) ~ /${NAMES}/ { print substr($1, 1, index($1, " ") - 1) }'`;
const JSON_LINE = `awk -F'"' 'tolower($24) ~ /${NAMES}/ { print $8 }'`;
const W3C_LINE = `awk 'tolower($7) ~ /${NAMES}/ { print $6 }'`;
const COUNT = 'grepcidr -v -f ranges.txt | sort | uniq -c';
/** Prints the process's peak resident memory, threads included, as it exits. */
const PEAK = `data:text/javascript,import { readFileSync } from 'node:fs';
  import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.on('exit', () => console.error(readFileSync('/proc/self/status', 'utf8')));`;

/** Other operators' sources, with their file in the reference data and their agent. */
const OTHERS = [
  ['bingbot', 'bingbot.json', BINGBOT],
  ['naverbot', 'naverbot.txt', YETI],
  [
    'gptbot',
    'gptbot.json',
    'Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)',
  ],
] as const;

function prefixesIn(file: string): string[] {
  return readFileSync(join(DATA, 'other-crawlers', file), 'utf8').match(/[\d.]{7,}\/\d+/g) ?? [];
}

/** Up to three addresses from each prefix. */
function hostsIn(prefixes: string[]): string[] {
  return prefixes.flatMap((prefix) =>
    (/\/3[0-2]$/.test(prefix) ? [0] : [1, 2, 3]).map((host) =>
      prefix.replace(/(\d*)\/\d+$/, (_, last) => String(Number(last) + host)),
    ),
  );
}

export default async function run(): Promise<void> {
  const prefixes: Record<string, string[]> = Object.fromEntries([
    ...Object.keys(SAMPLE).map((source) => [source, realPrefixes(source)]),
    ...OTHERS.map(([source, file]) => [source, prefixesIn(file)]),
  ]);
  const {
    dir,
    file,
    publish,
    run: crawlgate,
  } = gateway({ sources: Object.fromEntries(OTHERS.map(([source]) => [source, {}])) });
  publish(prefixes);
  assert.equal((await crawlgate('sync')).exitCode, 0);
  writeFileSync(join(dir, 'ranges.txt'), `${Object.values(prefixes).flat().join('\n')}\n`);
  const genuine = hostsIn(prefixes['common-crawlers']);
  const others = OTHERS.map(([source, , agent]) => ({ agent, genuine: hostsIn(prefixes[source]) }));
  const options = { cwd: dir, env: { ...process.env, LC_ALL: 'C' } };
  const shell = (script: string, ...args: string[]): string => execute(['sh', '-c', script, 'sh', ...args], options);
  const audit = [CLI, 'audit', '--config', file, '--no-dns'];
  const packaged = [packagedProgram(), ...audit.slice(1)];
  const peaks: string[][] = [];

  function notePeak(title: string, log: string): void {
    const status = shell('"$@" 2>&1 >/dev/null', process.execPath, '--import', PEAK, ...audit, '--json', log);
    peaks.push([title, `${(Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) / 1000).toFixed(0)} MB`]);
  }

  async function compare(title: string, log: string, pipeline: string, rounds: number): Promise<void> {
    let expected: string[] | undefined;
    const contender = (name: string, work: () => string): Contender => {
      let output = '';
      return {
        name,
        run: () => {
          output = work();
        },
        check: () => {
          const fakes = (output.match(/\S+$/gm) ?? []).sort();
          expected ??= fakes;
          assert.ok(fakes.length > 10);
          assert.deepEqual(fakes, expected);
        },
      };
    };
    const contenders = [
      contender('crawlgate audit --fakes', () => execute([process.execPath, ...audit, '--fakes', log], options)),
      contender('grep | awk | grepcidr', () => shell(`${pipeline} | ${COUNT}`)),
      contender('crawlgate audit --fakes, packaged', () => execute([...packaged, '--fakes', log], options)),
      { name: 'crawlgate audit, the whole report', run: () => execute([process.execPath, ...audit, log], options) },
    ];
    await race(`audit: ${title}`, contenders, rounds);
    notePeak(title, log);
  }

  /** Flushed first, so that writing it back to the disk is no part of any timing. */
  async function onLog(title: string, traffic: object, awk: string, rounds: number): Promise<void> {
    generateLog(join(dir, 'access.log'), { bytes: 1e9, genuine, others, ...traffic });
    shell('sync access.log');
    await compare(title, 'access.log', `${GREP} access.log | ${awk}`, rounds);
  }

  await onLog('1 MB', { bytes: 1e6 }, COMBINED, 9);
  await onLog('100 MB', { bytes: 1e8 }, COMBINED, 5);
  await onLog('100 MB, every line a claim', { bytes: 1e8, claimPercent: 100 }, COMBINED, 5);
  await onLog('1 GB of JSON lines', { format: nginxJson }, JSON_LINE, 3);
  await onLog('1 GB of W3C lines', { format: iis }, W3C_LINE, 3);
  await onLog('1 GB', {}, COMBINED, 15);
  shell(`mkdir days; split -n l/30 --filter 'gzip > $FILE.gz' access.log days/; sync days/*`);
  await compare('the same as 30 gzipped files', 'days', `gzip -dc days/* | ${GREP} | ${COMBINED}`, 3);

  const line = combined({ client: '', path: '/news/PATH' });
  const clientAt = (index: number): string => `45.${index >> 16}.${(index >> 8) & 255}.${index & 255}`;
  writeFileSync(
    join(dir, 'access.log'),
    Array.from({ length: 1e6 }, (_, index) => clientAt(index) + line.replace('PATH', String(index))).join('\n'),
  );
  notePeak('a million distinct clients', 'access.log');
  rmSync(join(dir, 'access.log'));
  report('audit --json: peak memory', peaks);
}
