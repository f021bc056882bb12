import * as z from 'zod';
import { applyChanges, readSets, setOptions } from '../../kernel/nft.js';
import { defineExporter, type Files } from '../exporter.js';
import { lines, NOTICE } from '../lines.js';
import { namedSets } from '../sets.js';

export const nftablesOptions = z.object({
  table: z
    .string()
    .regex(/^(inet|ip|ip6|bridge|netdev) [A-Za-z_][\w-]{0,200}$/, 'expected a family and a name, such as "inet filter"')
    .default('inet filter'),
});

export const nftables = defineExporter({
  type: 'nftables',
  options: nftablesOptions,
  everyList: true,
  partial: true,

  /** Loads alone or included, any number of times, and leaves the table's chains and policy as they are. */
  render(lists, { table }, context): Files {
    const sets = namedSets(lists, context);
    // No `table` block: nft 0.9.8 crashes on one that adds a set to a table which it already knows.
    const declarations = sets.map(({ name, family }) => `add set ${table} ${name} ${setOptions(family)}`);
    const contents = sets.flatMap(({ name, prefixes }) => [
      ...(prefixes ? ['', `flush set ${table} ${name}`] : []),
      // nft takes `{ }` for a syntax error.
      ...(prefixes?.length ? [`add element ${table} ${name} {\n\t${prefixes.join(',\n\t')}\n}`] : []),
    ]);
    return { 'sets.nft': lines([`# ${NOTICE}`, `add table ${table}`, ...declarations, ...contents]) };
  },

  live: {
    read: (sets, { table }) => readSets(table, sets),
    apply: (changes, { table }) => applyChanges(table, changes),
  },
});
