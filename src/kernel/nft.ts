import * as z from 'zod';
import { messageOf } from '../errors.js';
import { BITS, type Family } from '../ip/address.js';
import { run } from '../system/run.js';
import type { LiveReading, NamedSet, SetChange } from './sets.js';

const valueSchema = z.union([
  z.string(),
  z
    .object({ prefix: z.object({ addr: z.string(), len: z.number() }) })
    .transform(({ prefix }) => `${prefix.addr}/${prefix.len}`),
  z.object({ range: z.array(z.string()) }).transform(({ range }) => range.join('-')),
]);

const itemSchema = z.object({
  table: z.object({ family: z.string(), name: z.string() }).optional(),
  set: z
    .object({
      table: z.string(),
      name: z.string(),
      type: z.unknown(),
      flags: z.union([z.array(z.string()), z.string()]).default([]),
      // An element with a counter or a comment comes wrapped.
      elem: z
        .array(
          z.union([valueSchema, z.object({ elem: z.object({ val: valueSchema }) }).transform(({ elem }) => elem.val)]),
        )
        .default([]),
    })
    .optional(),
  rule: z.looseObject({}).optional(),
});

export type NftItem = z.output<typeof itemSchema>;

const outputSchema = z.object({ nftables: z.array(itemSchema) });

/** Runs `list` commands. nft prints one JSON document a command. */
export async function list(command: string, { terse = false } = {}): Promise<NftItem[]> {
  const output = await run('nft', ['--json', ...(terse ? ['--terse'] : []), command]);
  try {
    return output.split('\n').flatMap((line) => (line ? outputSchema.parse(JSON.parse(line)).nftables : []));
  } catch {
    throw new Error(`nft gave an answer to "${command}" that is not its usual JSON`);
  }
}

export function setOptions(family: Family): string {
  return `{ type ${family}_addr; flags interval; }`;
}

/** Reads the entries of our own sets and of no other, which could be huge. */
export async function readSets(table: string, sets: readonly NamedSet[]): Promise<LiveReading> {
  const [tableFamily, tableName] = table.split(' ');
  const index = await list(`list tables; list sets ${tableFamily}`, { terse: true });
  if (!index.some((item) => item.table && `${item.table.family} ${item.table.name}` === table)) {
    const alsoLost = `The whole table ${table} was gone. The sets are back, but your rules are not: reload your ruleset.`;
    return { sets: new Map(), alsoLost };
  }
  const existing = sets.filter(({ name, family }) => {
    const found = index.find(({ set }) => set?.table === tableName && set?.name === name)?.set;
    if (found && (found.type !== `${family}_addr` || String(found.flags) !== 'interval')) {
      const has = `type ${found.type} and flags [${found.flags}]`;
      throw new Error(`the set ${table} ${name} exists with ${has}; declare it as ${setOptions(family)}`);
    }
    return found;
  });
  // nft 1.0.6 finds only the last of several sets named in one call, so one call does only if there are no others.
  const alone = existing.length > 1 && existing.length === index.filter(({ set }) => set).length;
  const commands = alone ? [`list sets ${tableFamily}`] : existing.map(({ name }) => `list set ${table} ${name}`);
  const items = (await Promise.all(commands.map((command) => list(command)))).flat();
  const entries = existing.map(({ name, family }): [string, string[]] => {
    const elements = items.find(({ set }) => set?.table === tableName && set?.name === name)?.set?.elem ?? [];
    return [name, elements.map((element) => (/[/-]/.test(element) ? element : `${element}/${BITS[family]}`))];
  });
  return { sets: new Map(entries) };
}

/** One transaction, touching only the elements that differ: older kernels miss lookups of one removed and added again. */
export async function applyChanges(table: string, changes: readonly SetChange[]): Promise<void> {
  const commands = changes.flatMap(({ name, family, prefixes = [], found }) => {
    const edit = (verb: string, from: readonly string[], unless: readonly string[]): string[] => {
      const skipped = new Set(unless);
      const elements = from.filter((element) => !skipped.has(element));
      return elements.length > 0 ? [`${verb} element ${table} ${name} { ${elements.join(', ')} }`] : [];
    };
    return [
      ...(found ? [] : [`add table ${table}`, `add set ${table} ${name} ${setOptions(family)}`]),
      ...edit('delete', found ?? [], prefixes),
      ...edit('add', prefixes, found ?? []),
    ];
  });
  try {
    await run('nft', ['--file', '-'], { input: `${commands.join('\n')}\n` });
  } catch (error) {
    if (!messageOf(error).includes('Message too long')) throw error;
    throw new Error(
      'nft failed: Message too long. In a container the kernel caps a transaction at about 2,000 elements, and ' +
        'crawlgate never splits one. Raise net.core.wmem_default on the host, or export fewer lists',
    );
  }
}
