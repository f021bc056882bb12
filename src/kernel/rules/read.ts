import { isNotInstalled, UnreadableError } from '../../base/errors.js';
import { FAMILIES, type Family } from '../../base/ip/address.js';
import { readIfPresent } from '../../base/system/files.js';
import { run } from '../../base/system/run.js';
import { parseIpsets, parseIptables } from './parse-iptables.js';
import { parseNft } from './parse-nft.js';
import { readNetwork } from './routing.js';
import type { Table } from './ruleset.js';
import type { Kernel } from './walk.js';

/** Undefined if the program is not installed. */
function outputOf(program: string, ...args: string[]): Promise<string | undefined> {
  return run(program, args).catch((error) => (isNotInstalled(error) ? undefined : Promise.reject(error)));
}

/** A terse listing has no elements of named sets, so it is quick however large they are. */
export function listRuleset({ terse = false } = {}): Promise<string | undefined> {
  return outputOf('nft', ...(terse ? ['--terse'] : []), '--stateless', '--numeric-priority', 'list ruleset');
}

/** The tables of one of the two back ends of iptables, or undefined if no installed program reads them. */
async function readIptables(family: Family, backEnd: 'nft' | 'legacy'): Promise<Table[] | undefined> {
  const plain = family === 'ipv4' ? 'iptables' : 'ip6tables';
  const version = await outputOf(plain, '--version');
  const tool = version?.includes('nf_tables') === (backEnd === 'nft') ? plain : `${plain}-${backEnd}`;
  const saved = await outputOf(`${tool}-save`);
  if (saved === undefined) return undefined;
  const sets = saved.includes('--match-set') ? await outputOf('ipset', 'save') : '';
  return parseIptables(saved, tool, family, parseIpsets(sets ?? ''));
}

async function readLegacy(family: Family): Promise<Table[]> {
  if (!readIfPresent(`/proc/net/${family === 'ipv4' ? 'ip' : 'ip6'}_tables_names`)?.length) return [];
  const tables = await readIptables(family, 'legacy');
  if (!tables) throw new UnreadableError('there are legacy iptables rules, and iptables-legacy is not installed');
  return tables;
}

/** nft also lists the tables that iptables-nft made, but without some of their matches. */
function isIptables({ name, hooks }: Table): boolean {
  return (
    /^ip6? (filter|nat|mangle|raw|security)$/.test(name) && hooks.every(({ name, hook }) => name === hook.toUpperCase())
  );
}

/**
 * The kernel's rules and routes. Without nft, only the rules of iptables can be seen, and `complete` is false.
 * `asService` reads what CAP_NET_ADMIN allows: no legacy table, and nft's view of a table that iptables cannot list.
 */
export async function readKernel({ asService = false } = {}): Promise<Kernel> {
  const [listing, network] = await Promise.all([listRuleset(), readNetwork()]);
  const tables = new Map(parseNft(listing ?? '').map((table) => [table.name, table]));
  for (const family of FAMILIES) {
    const prefix = family === 'ipv4' ? 'ip ' : 'ip6 ';
    const wanted = [...tables.values()].filter((table) => table.name.startsWith(prefix) && isIptables(table));
    if (listing !== undefined && wanted.length === 0) continue;
    const read = await readIptables(family, 'nft').catch((error) => (asService ? [] : Promise.reject(error)));
    for (const table of read ?? []) {
      const name = prefix + table.name;
      if (listing === undefined || wanted.some((other) => other.name === name)) tables.set(name, table);
    }
  }
  const legacy = asService ? [] : await Promise.all(FAMILIES.map(readLegacy));
  return { ruleset: [...tables.values(), ...legacy.flat()], complete: listing !== undefined, network };
}
