import assert from 'node:assert/strict';
import { closeSync, openSync, readFileSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { DAY } from '../../src/base/time.js';
import { AGENTS } from '../../src/catalogue/agents.js';
import { hintWords } from '../../src/verdict/claim.js';
import { SAMPLE } from '../../test/support/feeds.js';
import { gateway } from '../../test/support/gateway.js';
import { BINGBOT, combined, generateLog, iis, nginxJson, YETI } from '../../test/support/logs.js';
import { CLI, DATA } from '../../test/support/machine.js';
import { realPrefixes } from '../../test/support/ranges.js';
import { type Contender, execute, race, report } from './harness.js';

export const needs = ['data', 'grepcidr', 'goaccess', 'gzip'];

/** A site's own log in the combined layout, which is then timed too. */
const REAL_LOG = process.env.CRAWLGATE_LOG;
const LARGE = Number(process.env.CRAWLGATE_LOG_BYTES ?? 1e9);

/** The few words that find every catalogued agent, with which the pipeline is faster than with the whole names. */
const NAMES = hintWords(AGENTS).join('|').replaceAll('/', '.');
const GREP = `grep -iE '${NAMES}'`;
/** These print the client of each line whose agent has one of the names. */
const COMBINED = `awk -F'"' 'tolower($6) ~ /${NAMES}/ { print substr($1, 1, index($1, " ") - 1) }'`;
const JSON_LINE = `awk -F'"' 'tolower($24) ~ /${NAMES}/ { print $8 }'`;
const W3C_LINE = `awk 'tolower($7) ~ /${NAMES}/ { print $6 }'`;
const COUNT = 'grepcidr -v -f ranges.txt | sort | uniq -c';
const GOACCESS = 'goaccess access.log --log-format=COMBINED --no-global-config --no-progress -o report.json';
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

interface Case {
  path?: string;
  pipeline: string;
  rounds: number;
  /** The true fakes, where they are known. */
  impostors?: Set<string>;
}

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

/** Repeats a log up to a size. Each copy's days become recent ones, of which today's ranges can speak. */
function repeatLog(from: string, to: string, bytes: number): void {
  const text = readFileSync(from, 'latin1');
  const fd = openSync(to, 'w');
  for (let [written, count] = [0, 0]; written < bytes; ) {
    const days = new Map<string, string>();
    const copy = text.replace(/(?<=\[)\d\d\/\w{3}\/\d{4}/g, (day) => {
      if (!days.has(day)) days.set(day, new Date(Date.now() - (30 - (count++ % 28)) * DAY).toUTCString().slice(5, 16));
      return (days.get(day) as string).replaceAll(' ', '/');
    });
    written += writeSync(fd, copy, null, 'latin1');
  }
  closeSync(fd);
}

export default async function run(): Promise<void> {
  const prefixes: Record<string, string[]> = Object.fromEntries([
    ...Object.keys(SAMPLE).map((source) => [source, realPrefixes(source)]),
    ...OTHERS.map(([source, file]) => [source, prefixesIn(file)]),
  ]);
  const gate = gateway({ sources: Object.fromEntries(OTHERS.map(([source]) => [source, {}])) });
  gate.publish(prefixes);
  assert.equal((await gate.run('sync')).exitCode, 0);
  writeFileSync(join(gate.dir, 'ranges.txt'), `${Object.values(prefixes).flat().join('\n')}\n`);
  const genuine = hostsIn(prefixes['common-crawlers']);
  const others = OTHERS.map(([source, , agent]) => ({ agent, genuine: hostsIn(prefixes[source]) }));
  const log = join(gate.dir, 'access.log');
  const options = { cwd: gate.dir, env: { ...process.env, LC_ALL: 'C' } };
  const shell = (script: string, ...args: string[]): string => execute(['sh', '-c', script, 'sh', ...args], options);
  const audit = [CLI, 'audit', '--config', gate.file, '--no-dns'];
  const peaks: string[][] = [];

  function notePeak(title: string, path: string): void {
    const status = shell('"$@" 2>&1 >/dev/null', process.execPath, '--import', PEAK, ...audit, '--json', path);
    peaks.push([title, `${(Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) / 1000).toFixed(0)} MB`]);
  }

  function wholeReport(path: string): Contender {
    let text = '';
    return {
      name: 'crawlgate audit, the whole report',
      run: () => (text = execute([process.execPath, ...audit, path], options)),
      check: () => assert.match(text, /^Fake crawlers sent/m),
    };
  }

  /** The pipeline lists the crawlers that it has no ranges for too, so it must find the fakes and may find more. */
  async function compare(title: string, { path = log, pipeline, rounds, impostors }: Case): Promise<void> {
    // Flushed first, so that writing it back to the disk is no part of any timing.
    shell('sync');
    let fakes: string[] = [];
    let listed = new Set<string>();
    const contenders: Contender[] = [
      wholeReport(path),
      {
        name: 'crawlgate audit --fakes',
        run: () =>
          (fakes = execute([process.execPath, ...audit, '--fakes', path], options)
            .trim()
            .split('\n')),
        check: () => impostors && assert.deepEqual(new Set(fakes), impostors),
      },
      {
        name: 'grep | awk | grepcidr',
        run: () => (listed = new Set(shell(`${pipeline} | ${COUNT}`).match(/\S+$/gm))),
        check: () =>
          assert.deepEqual(
            fakes.filter((fake) => !listed.has(fake)),
            [],
          ),
      },
    ];
    await race(`audit: ${title}`, contenders, rounds);
    notePeak(title, path);
  }

  const goaccess: Contender = {
    name: 'GoAccess',
    run: () => shell(GOACCESS),
    check: () => assert.ok(JSON.parse(readFileSync(join(gate.dir, 'report.json'), 'utf8')).general.valid_requests > 0),
  };
  const generated = (traffic: object, awk = COMBINED): Omit<Case, 'rounds'> => ({
    impostors: generateLog(log, { bytes: LARGE, genuine, others, ...traffic }),
    pipeline: `${GREP} access.log | ${awk}`,
  });
  const size = (bytes: number): string => `${bytes / 1e6} MB`;

  async function besideBoth(title: string, fields: Omit<Case, 'rounds'>, bytes: number): Promise<void> {
    await compare(title, { ...fields, rounds: 7 });
    // GoAccess takes over a minute for a gigabyte.
    await race(`audit: ${title}`, [wholeReport(log), goaccess], bytes < LARGE ? 3 : 1);
  }

  for (const bytes of [LARGE / 10, LARGE]) {
    if (REAL_LOG) {
      repeatLog(REAL_LOG, log, bytes);
      await besideBoth(`${size(bytes)} of a real log`, { pipeline: `${GREP} access.log | ${COMBINED}` }, bytes);
    }
    await besideBoth(`${size(bytes)}, generated`, generated({ bytes }), bytes);
  }
  shell(`mkdir days; split -n l/30 --filter 'gzip > $FILE.gz' access.log days/`);
  await compare('the same as 30 gzipped files', {
    path: 'days',
    pipeline: `gzip -dc days/* | ${GREP} | ${COMBINED}`,
    rounds: 3,
  });
  await compare(`${size(LARGE)} of JSON lines`, { ...generated({ format: nginxJson }, JSON_LINE), rounds: 3 });
  await compare(`${size(LARGE)} of W3C lines`, { ...generated({ format: iis }, W3C_LINE), rounds: 3 });
  await compare(`${size(LARGE / 10)} of claims`, { ...generated({ bytes: LARGE / 10, claimPercent: 100 }), rounds: 3 });
  await compare('1 MB', { ...generated({ bytes: 1e6 }), rounds: 9 });

  const line = combined({ client: '', path: '/news/PATH' });
  const clientAt = (index: number): string => `45.${index >> 16}.${(index >> 8) & 255}.${index & 255}`;
  const length = LARGE / 1000;
  writeFileSync(
    log,
    Array.from({ length }, (_, index) => clientAt(index) + line.replace('PATH', String(index))).join('\n'),
  );
  notePeak(`${length} distinct clients`, log);
  rmSync(log);
  report('audit --json: peak memory', peaks);
}
