// Long lists and a long journal. CRAWLGATE_BENCH_SCALE=0.1 makes a trial run at a tenth of the size.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { grouped } from '../../src/base/text.js';
import { systemClock } from '../../src/base/time.js';
import type { JournalEvent } from '../../src/state/journal.js';
import { record } from '../../src/state/record.js';
import { advance, readState } from '../../src/state/state.js';
import { launchDaemon } from '../../test/support/daemon.js';
import { feedText } from '../../test/support/feeds.js';
import { gateway } from '../../test/support/gateway.js';
import { type Host, local, namespace, until } from '../../test/support/host.js';
import { CLI } from '../../test/support/machine.js';
import { serveFolder } from '../../test/support/servers.js';
import { execute, race, report } from './harness.js';

export const needs = ['root', 'namespace', 'nft', 'curl', 'jq'];

const SCALE = Number(process.env.CRAWLGATE_BENCH_SCALE ?? 1);
/** Ten an hour, which is the most that the journal records. */
const DRIFTS_A_YEAR = 87_600;
/** This spans four drift checks. */
const IDLE_SECONDS = 120;

type Gateway = ReturnType<typeof gateway>;

/** Prefixes with gaps between them, so that none merge. */
function prefixes(count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${45 + (index >> 16)}.${(index >> 8) & 255}.${index & 255}.0/28`);
}

function sync(host: Host, { file }: Gateway): void {
  execute([...host.enter, process.execPath, CLI, 'sync', '--config', file]);
}

/** A gateway that keeps one long list in a kernel of its own. */
async function longList(all: string[]): Promise<{ host: Host; gate: Gateway; url: string }> {
  const host = await namespace(local);
  const gate = gateway();
  const url = await serveFolder(host, gate.feeds);
  gate.publish({ long: feedText(all, null) });
  gate.configure({
    from: url,
    sources: { long: { url: 'https://long.example/ranges.json' } },
    lists: { long: ['long'] },
    exporters: [{ type: 'nftables', apply: true, lists: ['long'] }],
  });
  sync(host, gate);
  return { host, gate, url };
}

async function change(removed: number, rounds: number): Promise<void> {
  const all = prefixes(100_000 * SCALE);
  const [ours, running, bare] = [await longList(all), await longList(all), await longList(all)];
  const daemon = launchDaemon(running.gate, running.host);
  await until(() => daemon.passes().length > 0, 120);
  const nft = (host: Host, ...args: string[]): string => execute([...host.enter, 'nft', ...args]);
  const set = 'inet filter long_v4';
  // Each round removes the next few, in every contender.
  let [list, gone] = [all, all.slice(0, 0)];
  const shrink = (): void => {
    const step = Math.floor(list.length / removed);
    const goes = (index: number): boolean => index % step === 1 && index < step * removed;
    [list, gone] = [list.filter((_, index) => !goes(index)), list.filter((_, index) => goes(index))];
    for (const { gate } of [ours, running, bare]) gate.publish({ long: feedText(list, null) });
  };
  const check = (host: Host) => (): void => {
    const found = nft(host, `list set ${set}`).match(/\/28/g)?.length;
    if (found !== list.length) throw new Error(`the set has ${found} entries, not ${list.length}`);
  };
  const ruleset = join(bare.gate.dir, 'ruleset.nft');
  const script = `curl -fsS ${bare.url}/long.json |
    jq -r '"flush set ${set}", "add element ${set} { \\([.prefixes[].ipv4Prefix] | join(", ")) }"' | nft -f -`;
  await race(
    `Removing ${removed} of ${grouped(all.length)} prefixes from nftables`,
    [
      {
        name: 'nft: two listings, a check and the update',
        prepare() {
          shrink();
          writeFileSync(ruleset, `flush set ${set}\nadd element ${set} { ${list.join(', ')} }\n`);
        },
        run() {
          nft(bare.host, `list set ${set}`);
          nft(bare.host, '--check', '--file', ruleset);
          nft(bare.host, `delete element ${set} { ${gone.join(', ')} }`);
          nft(bare.host, `list set ${set}`);
        },
      },
      { name: 'crawlgate sync', run: () => sync(ours.host, ours.gate), check: check(ours.host) },
      { name: 'a pass of the daemon', run: daemon.pass, check: check(running.host) },
      {
        name: 'curl | jq | nft, which flushes and refills',
        run: () => execute([...bare.host.enter, 'sh', '-ec', script]),
        check: check(bare.host),
      },
    ],
    rounds,
  );
  daemon.child.kill();
}

async function idle(): Promise<void> {
  const all = prefixes(10_000);
  const { host, gate } = await longList(all);
  const daemon = launchDaemon(gate, host);
  await until(() => daemon.passes().length > 0, 120);
  // The daemon's time and that of the programs that it has run, in hundredths of a second.
  const ticks = (): number =>
    (readFileSync(`/proc/${daemon.child.pid}/stat`, 'utf8').split(') ')[1] ?? '')
      .split(' ')
      .slice(11, 15)
      .reduce((sum, field) => sum + Number(field), 0);
  // V8 collects the first pass's garbage in this time.
  await sleep(45_000);
  const before = ticks();
  await sleep(IDLE_SECONDS * 1000);
  const share = `${((ticks() - before) / IDLE_SECONDS).toFixed(2)}% of a core`;
  report(`The idle daemon, with ${grouped(all.length)} prefixes in nftables`, [[`over ${IDLE_SECONDS} s`, share]]);
  daemon.child.kill();
}

async function longJournal(): Promise<void> {
  const [short, long] = [gateway(), gateway()];
  for (const gate of [short, long]) sync(local, gate);
  const state = readState(await long.config());
  const events = prefixes(DRIFTS_A_YEAR * SCALE).map(
    (prefix): JournalEvent => ({
      action: 'drift',
      target: 'nftables',
      reasons: [`The set google_crawlers_v4 had gained 1 entry: ${prefix}.`, `No source ever published ${prefix}.`],
      gained: { since: systemClock(), prefixes: [prefix] },
    }),
  );
  record(state, advance(state, { events }, systemClock()));
  await race('A sync that finds no change', [
    { name: 'with a new journal', run: () => sync(local, short) },
    { name: `with ${grouped(events.length)} drift entries`, run: () => sync(local, long) },
  ]);
}

export default async function run(): Promise<void> {
  await change(1, 5);
  await change(45, 1);
  await longJournal();
  await idle();
}
