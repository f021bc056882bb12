import * as z from 'zod';
import { jsonText } from '../../base/text.js';
import { type AllowList, defineExporter, type Files } from '../exporter.js';
import { numberedRules } from '../rules.js';
import { hasOwnAddresses } from '../sets.js';

/** Also the most custom rules that a policy holds. */
const LAST_PRIORITY = 100;

const firstPriority = z.int().min(1).max(LAST_PRIORITY).default(10);

/** A long list is split over rules, never over conditions: all conditions of a rule must match. */
function customRules(
  lists: readonly AllowList[],
  first: number,
  perRule: number,
  rest: (prefixes: readonly string[]) => object,
): object[] {
  const remedy = first > 1 ? `Lower firstPriority: priorities end at ${LAST_PRIORITY}.` : 'Export fewer lists.';
  return numberedRules(lists, { first, size: LAST_PRIORITY - first + 1, perRule, remedy }).map(
    ({ name, priority, prefixes }) => ({
      // Letters and digits only. A pipeline tells these rules from the operator's own by the first word.
      name: `Crawlgate${priority}${name.replace(/(?:^|_+)(.)/g, (_, initial: string) => initial.toUpperCase())}`,
      priority,
      ruleType: 'MatchRule',
      action: 'Allow',
      ...rest(prefixes),
    }),
  );
}

/** Its custom rules cannot match an IPv6 client, so IPv6 is left out. */
export const azureAppGateway = defineExporter({
  type: 'azure-app-gateway',
  options: z.object({ firstPriority, rangesPerRule: z.int().min(1).max(600).default(540) }),
  render(lists, options, context): Files {
    const ipv4Only = lists.map((list) => ({ ...list, ipv6: [] }));
    if (lists.every((list) => list.ipv4.length === 0 && !hasOwnAddresses(list, context))) {
      throw new Error('Its lists hold no IPv4 range, and Application Gateway cannot match IPv6.');
    }
    const rules = customRules(ipv4Only, options.firstPriority, options.rangesPerRule, (matchValues) => ({
      state: 'Enabled',
      matchConditions: [
        // The API spells `negationConditon` so.
        { matchVariables: [{ variableName: 'RemoteAddr' }], operator: 'IPMatch', negationConditon: false, matchValues },
      ],
    }));
    return { 'app-gateway-rules.json': jsonText(rules) };
  },
});

export const azureFrontDoor = defineExporter({
  type: 'azure-front-door',
  options: z.object({ firstPriority }),
  render(lists, options): Files {
    const rules = customRules(lists, options.firstPriority, 600, (matchValue) => ({
      enabledState: 'Enabled',
      // Here `RemoteAddr` comes from X-Forwarded-For, which any client can write.
      matchConditions: [{ matchVariable: 'SocketAddr', operator: 'IPMatch', negateCondition: false, matchValue }],
    }));
    return { 'front-door-rules.json': jsonText({ rules }) };
  },
});
