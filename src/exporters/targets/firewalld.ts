import { defineExporter, type Files, filesOf } from '../exporter.js';
import { lines, NOTICE } from '../lines.js';
import { namedSets } from '../sets.js';

const MAX_SET_NAME = 31;
const DEFAULT_MAXELEM = 65_536;

/** A family with no prefixes still gets its file: a zone that names a missing set does not load. */
export const firewalld = defineExporter({
  type: 'firewalld',
  maxListName: MAX_SET_NAME - '_v4'.length,
  render: (lists): Files =>
    filesOf(namedSets(lists, { pending: [], retired: [] }), ({ name, family, prefixes = [] }) => ({
      [`${name}.xml`]: lines([
        '<?xml version="1.0" encoding="utf-8"?>',
        '<ipset type="hash:net">',
        `  <short>${name}</short>`,
        `  <description>${NOTICE}</description>`,
        `  <option name="family" value="${family === 'ipv4' ? 'inet' : 'inet6'}"/>`,
        `  <option name="maxelem" value="${Math.max(DEFAULT_MAXELEM, prefixes.length)}"/>`,
        ...prefixes.map((cidr) => `  <entry>${cidr}</entry>`),
        '</ipset>',
      ]),
    })),
});
