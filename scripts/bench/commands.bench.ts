import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { mock } from 'node:test';
import { DAY, dayOf } from '../../src/base/time.js';
import { runPass } from '../../src/sync/pass.js';
import { SAMPLE } from '../../test/support/feeds.js';
import { gateway } from '../../test/support/gateway.js';
import { CLI } from '../../test/support/machine.js';
import { realPrefixes } from '../../test/support/ranges.js';
import { type Contender, execute, race } from './harness.js';

export const needs = ['data'];

type Gateway = ReturnType<typeof gateway>;

const SOURCE = 'common-crawlers';

/** Milliseconds for `history --html` on ten years of state. */
const REPORT_GOAL = 3000;

/** Google's files, each of which changes every week, and then a held change. A pass with no change stores nothing. */
async function aged(weeks: number): Promise<Gateway> {
  const gate = gateway({ exporters: [{ type: 'json' }, { type: 'nftables' }] });
  const config = await gate.config();
  const feeds = Object.keys(SAMPLE).map((name) => [name, realPrefixes(name)] as const);
  const silenced = mock.method(process.stderr, 'write', () => true);
  for (let week = weeks; week >= 0; week--) {
    const time = new Date(Date.now() - week * 7 * DAY).toISOString();
    // A prefix inside a published one makes a new snapshot, and no sharp change.
    const changed = feeds.map(([name, prefixes]) => {
      const inner =
        prefixes.find((prefix) => prefix.includes('::/'))?.replace(/::\/.*/, `::${(week % 9) + 1}/128`) ?? '';
      return [name, [...prefixes, inner]];
    });
    gate.publish(Object.fromEntries(changed), time);
    await runPass(config, () => time);
  }
  silenced.mock.restore();
  gate.publish({ [SOURCE]: realPrefixes(SOURCE).slice(100) });
  return gate;
}

function contenders(gate: Gateway): Contender[] {
  const run = (words: string): string =>
    execute([process.execPath, CLI, '--config', gate.file, ...words.split(' ')], {}, [0, 3, 4]);
  const { digest } = JSON.parse(run('sync --json')).sources[SOURCE];
  const saved = join(gate.dir, 'saved');
  const keep = { recursive: true, filter: (path: string) => !path.endsWith('/files') };
  cpSync(gate.stateDir, saved, keep);
  return [
    'status',
    'sync',
    '--dry-run',
    'restore',
    `approve ${SOURCE} ${digest.slice(0, 12)}`,
    `rollback ${SOURCE}`,
    'doctor',
    'history',
    'history --verify',
    'history --prefixes',
    `history --at ${dayOf(new Date(Date.now() - 100 * DAY).toISOString())}`,
    'history --address 66.249.66.1',
    `history --html ${join(gate.dir, 'history.html')}`,
    '--help',
  ].map((words) => ({
    name: words.replace(/ (common|[\d/]).*/, ''),
    prepare: () => cpSync(saved, gate.stateDir, keep),
    run: () => run(words),
  }));
}

export default async function run(): Promise<void> {
  for (const years of [1, 10]) {
    const gate = await aged(years * 52);
    const lines = readFileSync(join(gate.stateDir, 'journal.jsonl'), 'utf8').trimEnd().split('\n').length;
    const commands = contenders(gate);
    const medians = await race(
      `Each command, with ${years} x 52 weeks of changes (${lines} journal lines)`,
      commands,
      5,
    );
    const page = medians[commands.findIndex(({ name }) => name === 'history --html')] ?? Number.NaN;
    if (years === 10)
      console.log(`  The goal for the report, ${REPORT_GOAL} ms, is ${page < REPORT_GOAL ? 'met' : 'MISSED'}.`);
  }
}
