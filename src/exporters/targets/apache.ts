import { defineExporter, type Files, filesOf } from '../exporter.js';
import { lines, NOTICE } from '../lines.js';
import { allPrefixes } from '../sets.js';

/** Included in a `<RequireAll>`, bare lines would all have to match; the wrapper keeps them alternatives. */
export const apache = defineExporter({
  type: 'apache',
  render: (lists): Files =>
    filesOf(lists, (list) => ({
      [`${list.name}.require.conf`]: lines([
        `# ${NOTICE}`,
        '<RequireAny>',
        ...allPrefixes(list).map((cidr) => `    Require ip ${cidr}`),
        // Apache does not start with an empty wrapper.
        ...(allPrefixes(list).length === 0 ? ['    Require all denied'] : []),
        '</RequireAny>',
      ]),
    })),
});
