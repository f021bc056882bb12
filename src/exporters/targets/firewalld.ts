import { ipsetXml } from '../../kernel/firewalld/permanent.js';
import { applyChanges, readSets } from '../../kernel/firewalld.js';
import { defineExporter, type Files, filesOf } from '../exporter.js';
import { namedSets } from '../sets.js';

const MAX_SET_NAME = 31;

/** A family with no prefixes still gets its file: a zone that names a missing set does not load. */
export const firewalld = defineExporter({
  type: 'firewalld',
  maxListName: MAX_SET_NAME - '_v4'.length,
  render: (lists): Files =>
    filesOf(namedSets(lists, { pending: [], retired: [] }), (set) => ({ [`${set.name}.xml`]: ipsetXml(set) })),
  live: { read: readSets, apply: applyChanges },
});
