import { join } from 'node:path';
import * as z from 'zod';
import { readIfPresent } from '../../base/system/files.js';
import { applyChanges, readSets, setOptions } from '../../kernel/nft.js';
import {
  defaultRuleset,
  includesFiles,
  prepareLoad,
  readAside,
  tryFile,
  withNothingAside,
} from '../../kernel/ruleset.js';
import type { NamedSet } from '../../kernel/sets.js';
import type { Files } from '../exporter.js';
import { lines, NOTICE } from '../lines.js';
import { namedSets, parseSetName } from '../sets.js';
import type { FilePlace, Fit, Occasion, TargetExporter } from '../target.js';

const FILE = 'sets.nft';

export const nftablesOptions = z.object({
  table: z
    .string()
    .regex(/^(inet|ip|ip6|bridge|netdev) [A-Za-z_][\w-]{0,200}$/, 'expected a family and a name, such as "inet filter"')
    .default('inet filter'),
  ruleset: z.string().startsWith('/', 'expected a full path, such as /etc/nftables.conf').optional(),
});

type Options = z.output<typeof nftablesOptions>;
type Place = FilePlace<Options>;

const rulesetOf = ({ options }: Place): string => options.ruleset ?? defaultRuleset();

/** Loads alone or included, any number of times, and leaves the table's chains and policy as they are. */
function render(sets: readonly NamedSet[], { table }: Options): Files {
  // No `table` block: nft 0.9.8 crashes on one that adds a set to a table which it already knows.
  const declarations = sets.map(({ name, family }) => `add set ${table} ${name} ${setOptions(family)}`);
  const contents = sets.flatMap(({ name, prefixes }) => [
    ...(prefixes ? ['', `flush set ${table} ${name}`] : []),
    // nft takes `{ }` for a syntax error.
    ...(prefixes?.length ? [`add element ${table} ${name} {\n\t${prefixes.join(',\n\t')}\n}`] : []),
  ]);
  return { [FILE]: lines([`# ${NOTICE}`, `add table ${table}`, ...declarations, ...contents]) };
}

function parse(file: string): NamedSet[] {
  const commands = /^(?:\tset|(add set|flush set|add element) \S+ \S+) (\w+_v[46])\b(?: \{\n([^}]*))?/gm;
  const sets = new Map<string, NamedSet>();
  for (const [, command, name = '', elements = ''] of withNothingAside(file).matchAll(commands)) {
    const isFilled = command === 'flush set' || command === 'add element';
    const prefixes = isFilled ? (elements.match(/[^\s,]+/g) ?? []) : undefined;
    sets.set(name, { name, family: parseSetName(name).family, prefixes });
  }
  return [...sets.values()];
}

async function fit(text: string, place: Place, occasion: Occasion): Promise<Fit> {
  const [ruleset, path] = [rulesetOf(place), join(place.dir, FILE)];
  const found = readIfPresent(path)?.toString() ?? '';
  const isNew = withNothingAside(found) !== text;
  const hasAside = !isNew && found !== text;
  // At boot the operator's sets are not there yet, so only a pass can learn from the kernel that a list fits again.
  const askKernel = place.apply && (isNew || (hasAside && !occasion.isRepair));
  const askRuleset = (isNew || hasAside || occasion.hasFailed || !occasion.isRepair) && includesFiles(ruleset);
  const asks = (askKernel || askRuleset) && !occasion.isUnread;
  const trial = asks ? await tryFile(ruleset, path, text, askKernel) : undefined;
  switch (trial?.verdict) {
    case 'loads':
      return describeAside(trial.text);
    case 'refused': {
      // That is how nft says that a rule's set is missing.
      const cause = trial.cause.replace(/^No such file.*/, 'it uses a set that only the old one declares');
      return { text: undefined, aside: [], fault: `the ruleset would not load with the new ${FILE}: ${cause}` };
    }
    case 'needed': {
      const fault = `rules use ${trial.cause}, which the new ${FILE} would not declare, and only root can read ${ruleset} to try it. Remove those rules, or run this as root`;
      return { text: undefined, aside: [], fault };
    }
    case 'broken':
      return { text, aside: [], fault: `the ruleset does not load, so this host would boot open: ${trial.cause}` };
    case 'unanswered':
      return { ...describeAside(isNew ? text : found), fault: `the ruleset could not be checked: ${trial.cause}` };
    default:
      return describeAside(isNew ? text : found);
  }
}

function describeAside(text: string): Fit {
  const { lists, cause } = readAside(text);
  if (lists.length === 0) return { text, aside: [] };
  const remedy = cause.includes('Message too long')
    ? 'Raise net.core.wmem_default on the host, or export fewer lists'
    : `Declare its sets as ${setOptions('ipv4')}, or with ipv6_addr, and nothing else`;
  const fault = `the ruleset does not load with ${lists.join(', ')} in ${FILE} (${cause}), so that is set aside, and filled after each load. ${remedy}`;
  return { text, aside: lists, fault };
}

export const nftables: TargetExporter<Options> = {
  type: 'nftables',
  options: nftablesOptions,
  everyList: true,
  partial: true,
  render: (lists, options, context) => render(namedSets(lists, context), options),
  live: {
    read: (sets, { table }) => readSets(table, sets),
    apply: (changes, { table }) => applyChanges(table, changes),
  },
  setsFile: {
    name: FILE,
    render,
    parse,
    async neededBy(_, rest, place): Promise<string | undefined> {
      const { text, fault } = await fit(rest, place, { isRepair: false, hasFailed: false, isUnread: false });
      return text === undefined ? fault : undefined;
    },
    ruleset: {
      fit,
      original: withNothingAside,
      prepareLoad: (place) => prepareLoad(rulesetOf(place), join(place.dir, FILE)),
    },
  },
};
