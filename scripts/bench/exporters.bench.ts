import { rmSync } from 'node:fs';
import { merge } from '../../src/base/ip/ranges.js';
import { grouped } from '../../src/base/text.js';
import { EXPORTERS } from '../../src/exporters/registry.js';
import { verdictModel } from '../../src/verdict/model.js';
import { periodOf } from '../../src/verdict/period.js';
import { listOf } from '../../test/exporters/support.js';
import { gateway } from '../../test/support/gateway.js';
import { CLI, LATEST } from '../../test/support/machine.js';
import { type Contender, execute, race } from './harness.js';

export const needs = ['data'];

const TYPES = [...EXPORTERS.keys()];
const SIZES = [12_500, 25_000, 50_000, 100_000];
const LISTS = 10;

/** The most that each cloud allows. */
const QUOTAS: Record<string, object> = {
  cloudflare: { plan: 'enterprise' },
  'cloud-armor': { maxRules: 10_100 },
  'azure-app-gateway': { firstPriority: 1, rangesPerRule: 600 },
  'azure-front-door': { firstPriority: 1 },
};

/** Azure holds 60,000 ranges and Naver 150. Their entries take the first so many lists, of at most 10,000 each. */
const LIST_COUNT: Record<string, number> = { 'azure-app-gateway': 5, 'azure-front-door': 5, 'ncloud-acg': 0 };

function firstSync(name: string, gate: ReturnType<typeof gateway>): Contender {
  return {
    name,
    prepare: () => rmSync(gate.stateDir, { recursive: true, force: true }),
    run: () => execute([process.execPath, CLI, 'sync', '--config', gate.file]),
  };
}

/** So many prefixes, none of which merge, over ten sources with a list each. */
function generated(size: number): ReturnType<typeof gateway> {
  const half = size / LISTS / 2;
  const lists = Array.from({ length: LISTS }, (_, index) => listOf(`list${index}`, half, half, 11 + index));
  const names = lists.map(({ name }) => name);
  const gate = gateway({
    sources: Object.fromEntries(names.map((name) => [name, { url: 'https://feed.example/' }])),
    lists: Object.fromEntries(names.map((name) => [name, [name]])),
    exporters: TYPES.map((type) => {
      const chosen = names.slice(0, LIST_COUNT[type]);
      return { type, ...QUOTAS[type], ...(chosen.length > 0 && { lists: chosen }) };
    }),
  });
  gate.publish(Object.fromEntries(lists.map(({ name, ipv4, ipv6 }) => [name, [...ipv4, ...ipv6]])));
  return gate;
}

/** The exporters' own work, with no download, state or disk. */
async function renderOnly(size: number, gate: ReturnType<typeof gateway>): Promise<Contender> {
  const { targets } = await gate.config();
  const half = size / LISTS / 2;
  const context = {
    time: null,
    sources: [],
    verdicts: () => verdictModel([], periodOf([], merge([])), () => 0),
    dir: gate.dir,
    pending: [],
    retired: [],
    fitness: { ok: true, validUntil: null, manifestIssued: null, exporters: {} },
  };
  const jobs = targets.map(({ exporter, options, lists }) => {
    const input = lists.map((name, index) => listOf(name, name.startsWith('list') ? half : 80, half, 11 + index));
    return () => exporter.render(input, options, context);
  });
  return { name: `${grouped(size)} prefixes`, run: () => jobs.map((job) => job()) };
}

export default async function run(): Promise<void> {
  await race("A first sync of Google's files, whole process", [
    firstSync('json alone', gateway({ from: LATEST, exporters: [{ type: 'json' }] })),
    firstSync(`all ${TYPES.length} exporters`, gateway({ from: LATEST, exporters: TYPES.map((type) => ({ type })) })),
  ]);
  const gates = SIZES.map((size) => ({ size, gate: generated(size) }));
  await race('Rendering with all exporters', await Promise.all(gates.map(({ size, gate }) => renderOnly(size, gate))));
  const syncs = gates.map(({ size, gate }) => firstSync(`${grouped(size)} prefixes`, gate));
  await race('A first sync with all exporters, whole process', syncs, 3);
}
