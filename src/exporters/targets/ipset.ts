import { applyChanges, create, fillAndSwap, MAX_LIST_NAME, readSets } from '../../kernel/ipset.js';
import { defineExporter, type Files } from '../exporter.js';
import { lines, NOTICE } from '../lines.js';
import { namedSets } from '../sets.js';

export const ipset = defineExporter({
  type: 'ipset',
  everyList: true,
  partial: true,
  maxListName: MAX_LIST_NAME,

  render(lists, _options, context): Files {
    const sets = namedSets(lists, context);
    return { 'sets.ipset': lines([`# ${NOTICE}`, ...sets.map((set) => create(set)), ...fillAndSwap(sets)]) };
  },

  live: { read: readSets, apply: applyChanges },
});
