import * as z from 'zod';
import { jsonText } from '../../base/text.js';
import { defineExporter, type Files, filesOf } from '../exporter.js';
import { numberedRules } from '../rules.js';

/** The next one belongs to the policy's default rule. */
const LAST_PRIORITY = 2_147_483_646;

/** One request body for each rule. The whole block is ours, so the pipeline removes any rule at an unused priority. */
export const cloudArmor = defineExporter({
  type: 'cloud-armor',
  options: z.object({
    firstPriority: z.int().min(0).max(LAST_PRIORITY).default(1000),
    maxRules: z.int().min(1).max(100_000).default(100),
  }),

  render(lists, { firstPriority: first, maxRules }): Files {
    const size = Math.min(maxRules, LAST_PRIORITY - first + 1);
    const remedy = size < maxRules ? 'Lower firstPriority.' : "Raise maxRules, if the project's rule quota allows.";
    const rules = numberedRules(lists, { first, size, perRule: 10, remedy });
    const block = Array.from({ length: size }, (_, index) => first + index);
    return {
      ...filesOf(rules, ({ name, priority, prefixes }) => ({
        [`rule-${priority}.json`]: jsonText({
          priority,
          action: 'allow',
          preview: false,
          description: `${name}, written by crawlgate`,
          match: { versionedExpr: 'SRC_IPS_V1', config: { srcIpRanges: prefixes } },
        }),
      })),
      'priorities.json': jsonText({ used: block.slice(0, rules.length), unused: block.slice(rules.length) }),
    };
  },
});
