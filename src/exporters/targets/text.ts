import { defineExporter, type Files, filesOf } from '../exporter.js';
import { lines } from '../lines.js';
import { allPrefixes } from '../sets.js';

/** No header: Palo Alto's syntax has no comment lines. */
export const text = defineExporter({
  type: 'text',
  render: (lists): Files => filesOf(lists, (list) => ({ [`${list.name}.txt`]: lines(allPrefixes(list)) })),
});
