import * as z from 'zod';
import { jsonText } from '../../base/text.js';
import { defineExporter, type Files, filesOf } from '../exporter.js';
import { checkQuota } from '../quota.js';
import { allPrefixes, filledSets } from '../sets.js';

/** Per account. Items are summed over its lists. */
const PLANS = {
  free: { lists: 1, items: 10_000 },
  pro: { lists: 10, items: 10_000 },
  business: { lists: 10, items: 10_000 },
  enterprise: { lists: 1000, items: 500_000 },
} as const;

const WIDEST = { ipv4: 8, ipv6: 12 } as const;

export const cloudflare = defineExporter({
  type: 'cloudflare',
  options: z.object({ plan: z.enum(['free', 'pro', 'business', 'enterprise']).default('pro') }),
  maxListName: 50,

  render(lists, { plan }): Files {
    const sets = filledSets(lists);
    const items = sets.reduce((sum, { prefixes }) => sum + prefixes.length, 0);
    const remedy = `Export fewer, or set plan if the account's is not ${plan}.`;
    checkQuota({ what: 'lists', needed: lists.length, limit: PLANS[plan].lists, remedy });
    checkQuota({ what: 'list items', needed: items, limit: PLANS[plan].items, remedy });
    for (const { list, family, prefixes } of sets) {
      const wide = prefixes.find((cidr) => Number(cidr.slice(cidr.indexOf('/') + 1)) < WIDEST[family]);
      if (wide) throw new Error(`${list} holds ${wide}; Cloudflare takes nothing wider than /${WIDEST[family]}.`);
    }
    return filesOf(lists, (list) => ({
      [`${list.name}.list.json`]: jsonText({ kind: 'ip', name: list.name, description: 'Written by crawlgate' }),
      [`${list.name}.items.json`]: jsonText(allPrefixes(list).map((ip) => ({ ip }))),
    }));
  },
});
