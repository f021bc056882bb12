import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateLog, nginxJson } from '../../test/support/logs.js';
import { CLI } from '../../test/support/machine.js';
import { realGateway } from '../../test/support/ranges.js';
import { type Contender, execute, race, report } from './harness.js';

export const needs = ['data', 'grepcidr', 'gzip'];

const GREP = "grep -iE 'google|yeti'";
/** Split at quotes, these are the agent and the client of a combined line, and of a JSON line. */
const COMBINED = `awk -F'"' 'tolower($6) ~ /google|yeti/ { print substr($1, 1, index($1, " ") - 1) }'`;
const JSON_LINE = `awk -F'"' 'tolower($24) ~ /google|yeti/ { print $8 }'`;
const COUNT = 'grepcidr -v -f ranges.txt | sort | uniq -c';
/** Prints the process's peak resident memory, threads included, as it exits. */
const PEAK = `data:text/javascript,import { readFileSync } from 'node:fs';
  import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.on('exit', () => console.log(readFileSync('/proc/self/status', 'utf8')));`;

export default async function run(): Promise<void> {
  const { dir, stateDir, prefixes } = await realGateway();
  writeFileSync(join(dir, 'ranges.txt'), `${Object.values(prefixes).flat().join('\n')}\n`);
  const genuine = prefixes['common-crawlers'].flatMap((prefix) =>
    [1, 2, 3].map((host) => prefix.replace(/(\d*)\/\d+$/, (_, last) => String(Number(last) + host))),
  );
  const options = { cwd: dir, env: { ...process.env, LC_ALL: 'C' } };
  const shell = (script: string): string => execute(['sh', '-c', script], options);
  const audit = [CLI, 'audit', '--state-dir', stateDir, '--no-dns'];
  const peaks: string[][] = [];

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
    ];
    await race(`audit: ${title}`, contenders, rounds);
    const status = execute([process.execPath, '--import', PEAK, ...audit, log], options);
    peaks.push([title, `${(Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) / 1000).toFixed(0)} MB`]);
  }

  /** Flushed first, so that writing it back to the disk is no part of any timing. */
  async function onLog(title: string, traffic: object, awk: string, rounds: number): Promise<void> {
    generateLog(join(dir, 'access.log'), { bytes: 1e8, genuine, ...traffic });
    shell('sync access.log');
    await compare(title, 'access.log', `${GREP} access.log | ${awk}`, rounds);
  }

  await onLog('1 MB', { bytes: 1e6 }, COMBINED, 9);
  await onLog('100 MB', {}, COMBINED, 5);
  shell('gzip -1 access.log');
  await compare('100 MB, gzipped', 'access.log.gz', `gzip -dc access.log.gz | ${GREP} | ${COMBINED}`, 5);
  await onLog('100 MB of JSON lines', { format: nginxJson }, JSON_LINE, 5);
  await onLog('100 MB, every line a claim', { claimPercent: 100 }, COMBINED, 5);
  await onLog('1 GB', { bytes: 1e9 }, COMBINED, 7);
  rmSync(join(dir, 'access.log'));
  report('audit: peak memory', peaks);
}
