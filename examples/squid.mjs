// A plug-in that writes each list as a Squid ACL. It imports nothing, so it runs from any folder:
//
//   exporters:
//     - { module: ./squid.mjs, aclPrefix: bots_ }

/** @param {import('crawlgate').PluginApi} api */
export default ({ z, defineExporter, filesOf, allPrefixes, checkQuota, lines, NOTICE }) =>
  defineExporter({
    type: 'squid',
    options: z.object({
      aclPrefix: z.string().regex(/^\w*$/, 'expected letters, digits and _').default(''),
      maxEntries: z.int().min(1).default(50_000),
    }),

    render: (lists, { aclPrefix, maxEntries }) =>
      filesOf(lists, (list) => {
        const prefixes = allPrefixes(list);
        checkQuota({ what: 'ACL entries', needed: prefixes.length, limit: maxEntries, remedy: 'Raise maxEntries.' });
        const acls = prefixes.map((cidr) => `acl ${aclPrefix}${list.name} src ${cidr}`);
        return { [`${list.name}.squid.conf`]: lines([`# ${NOTICE}`, ...acls]) };
      }),
  });
