import { applyChanges, create, fillAndSwap, findUse, MAX_LIST_NAME, readSets } from '../../kernel/ipset.js';
import type { NamedSet } from '../../kernel/sets.js';
import type { Files } from '../exporter.js';
import { lines, NOTICE } from '../lines.js';
import { namedSets, parseSetName } from '../sets.js';
import type { TargetExporter } from '../target.js';

const FILE = 'sets.ipset';

function render(sets: readonly NamedSet[]): Files {
  return { [FILE]: lines([`# ${NOTICE}`, ...sets.map((set) => create(set)), ...fillAndSwap(sets)]) };
}

function parse(text: string): NamedSet[] {
  return [...text.matchAll(/^create (\w+_v[46]) /gm)].map(([, name = '']) => {
    const entries = [...text.matchAll(new RegExp(`^add ${name}_t (\\S+)`, 'gm'))].map(([, entry = '']) => entry);
    const isFilled = text.includes(`\nswap ${name}_t `);
    return { name, family: parseSetName(name).family, prefixes: isFilled ? entries : undefined };
  });
}

export const ipset: TargetExporter = {
  type: 'ipset',
  everyList: true,
  partial: true,
  maxListName: MAX_LIST_NAME,
  render: (lists, _options, context) => render(namedSets(lists, context)),
  live: { read: readSets, apply: applyChanges },
  setsFile: { name: FILE, render, parse, neededBy: (leaving, _, { apply }) => findUse(leaving, apply) },
};
