import { setTimeout as sleep } from 'node:timers/promises';
import { UnreadableError } from '../../base/errors.js';
import { cidrsOf, coverageOf, parseRange, toPrefixes } from '../../base/ip/prefix.js';
import { covers, intersect, subtract } from '../../base/ip/ranges.js';
import { run } from '../../base/system/run.js';
import type { NamedSet } from '../sets.js';
import { whileAdmitting } from './rules.js';

const BUS = 'org.fedoraproject.FirewallD1';
const PATH = '/org/fedoraproject/FirewallD1';
const START_SECONDS = 45;

/** Gives the strings of the answer. firewall-cmd is slow to start, and a read comes every 30 s. */
async function busctl(...args: string[]): Promise<string[]> {
  const answer = await run('busctl', ['--auto-start=no', '--', ...args], { timeoutSeconds: 60 });
  return [...answer.matchAll(/"([^"]*)"/g)].map(([, text = '']) => text);
}

function call(method: string, ...args: string[]): Promise<string[]> {
  return busctl('call', BUS, PATH, `${BUS}.ipset`, method, ...args);
}

/**
 * `nftables` or `iptables`, or undefined while firewalld is not running. It waits for one that is starting, which from
 * release 2.3.4 is already "active".
 */
export async function runningBackend(): Promise<string | undefined> {
  const deadline = performance.now() + START_SECONDS * 1000;
  for (;;) {
    const state = await run('systemctl', ['show', '--property=ActiveState', '--value', 'firewalld.service']);
    if (!['active', 'activating', 'reloading'].includes(state)) return undefined;
    try {
      return (await busctl('get-property', BUS, `${PATH}/config`, `${BUS}.config`, 'FirewallBackend'))[0];
    } catch (error) {
      if (error instanceof UnreadableError || performance.now() > deadline) throw error;
      await sleep(500);
    }
  }
}

/** The entries of each of these sets that the running firewalld has. */
export async function readRunning(sets: readonly NamedSet[]): Promise<Map<string, string[]>> {
  const names = await call('getIPSets');
  const entries = new Map<string, string[]>();
  for (const { name } of sets) {
    if (names.includes(name)) entries.set(name, await call('getEntries', 's', name));
  }
  return entries;
}

/**
 * Changes one entry at a time, and never refuses an address that stays listed. firewalld takes no entry that overlaps
 * another. So a prefix that grows gets only the part that it lacks, and one that shrinks is removed before its rest is added.
 */
export async function updateRunning(set: NamedSet, found: readonly string[]): Promise<void> {
  const { name, prefixes = [] } = set;
  const wanted = coverageOf(prefixes);
  const staying = new Set(
    found.filter((entry) => {
      const range = parseRange(entry);
      return range && covers(wanted, range);
    }),
  );
  const leaving = found.filter((entry) => !staying.has(entry));
  const lacking = subtract(wanted, coverageOf([...staying]));
  const added = cidrsOf(toPrefixes(subtract(lacking, coverageOf(leaving))));
  const rests = cidrsOf(toPrefixes(intersect(lacking, coverageOf(leaving))));

  for (const prefix of added) await call('addEntry', 'ss', name, prefix);
  await whileAdmitting({ ...set, prefixes: rests }, async () => {
    for (const entry of leaving) await call('removeEntry', 'ss', name, entry);
    for (const prefix of rests) await call('addEntry', 'ss', name, prefix);
  });
}
