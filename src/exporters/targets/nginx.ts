import { defineExporter, type Files, filesOf } from '../exporter.js';
import { lines, NOTICE } from '../lines.js';
import { allPrefixes } from '../sets.js';

/** Keeps a list named `host` or `http_accept` from colliding with nginx's own variables. */
const VARIABLE_PREFIX = 'crawlgate_';
/** A longer name does not fit the default `variables_hash_bucket_size`, and nginx does not start. */
const MAX_VARIABLE = 46;

export const nginx = defineExporter({
  type: 'nginx',
  maxListName: MAX_VARIABLE - VARIABLE_PREFIX.length,
  render: (lists): Files =>
    filesOf(lists, (list) => ({
      [`${list.name}.geo.conf`]: lines([
        `# ${NOTICE}`,
        `geo $${VARIABLE_PREFIX}${list.name} {`,
        '    default 0;',
        ...allPrefixes(list).map((cidr) => `    ${cidr} 1;`),
        '}',
      ]),
      [`${list.name}.allow.conf`]: lines([
        `# ${NOTICE}`,
        '# This refuses no one until "deny all" follows its include.',
        ...allPrefixes(list).map((cidr) => `allow ${cidr};`),
      ]),
    })),
});
