import * as z from 'zod';
import { jsonText, plural } from '../../base/text.js';
import { defineExporter, type Files, filesOf } from '../exporter.js';
import { checkQuota, chunk } from '../quota.js';
import { hasOwnAddresses } from '../sets.js';

const RULES_PER_GROUP = 50;
const GROUPS_PER_INTERFACE = 3;

/** By Naver's own names, where `public` is the commercial cloud. */
const ENDPOINTS = {
  public: 'https://ncloud.apigw.ntruss.com',
  gov: 'https://ncloud.apigw.gov-ntruss.com',
  fin: 'https://fin-ncloud.apigw.fin-ntruss.com',
} as const;

const PORT = 'expected a port such as 443, or a range such as 8000-9000';

function isPortRange(text: string): boolean {
  const [first = 0, last = first] = text.split('-').map(Number);
  return /^[1-9]\d*(-[1-9]\d*)?$/.test(text) && first <= last && last <= 65_535;
}

interface AcgRule {
  ip_block: string;
  port_range: string;
}

/** With no description, the same body serves the call that adds the rules and the one that removes them. */
function formBody(rules: readonly AcgRule[]): string {
  const fields = rules.flatMap(({ ip_block: ipBlock, port_range: portRange }, index) =>
    Object.entries({ protocolTypeCode: 'TCP', ipBlock, portRange }).map(([key, value]): [string, string] => [
      `accessControlGroupRuleList.${index + 1}.${key}`,
      value,
    ]),
  );
  return new URLSearchParams(fields).toString();
}

export const ncloudAcg = defineExporter({
  type: 'ncloud-acg',
  options: z.object({
    site: z.enum(['public', 'gov', 'fin']).default('public'),
    ports: z
      .array(z.union([z.int(), z.string()], PORT).refine((port) => isPortRange(String(port)), PORT))
      .min(1)
      .default([443]),
    maxGroups: z.int().min(1).max(GROUPS_PER_INTERFACE).default(GROUPS_PER_INTERFACE),
  }),

  render(lists, options, context): Files {
    // A rule is known by its values, so none may come twice.
    const ranges = [...new Set(lists.flatMap(({ ipv4 }) => ipv4))];
    const ports = [...new Set(options.ports.map(String))];
    if (ranges.length === 0 && !lists.some((list) => hasOwnAddresses(list, context))) {
      throw new Error('Its lists hold no IPv4 range, and an ACG takes no IPv6.');
    }
    checkQuota({
      what: `rules (${plural(ranges.length, 'IPv4 range')} on ${plural(ports.length, 'port')})`,
      needed: ranges.length * ports.length,
      limit: options.maxGroups * RULES_PER_GROUP,
      remedy: `That is ${plural(options.maxGroups, 'group')} of ${RULES_PER_GROUP}. Export fewer ports or lists.`,
    });
    const groups = chunk(
      ranges.flatMap((ip_block) => ports.map((port_range) => ({ protocol: 'TCP', ip_block, port_range }))),
      RULES_PER_GROUP,
    );
    const forms = filesOf(groups, (rules, index) => ({ [`acg-${index + 1}.form`]: formBody(rules) }));
    const ipv6 = new Set(lists.flatMap((list) => list.ipv6)).size;
    return {
      ...forms,
      'acg.auto.tfvars.json': jsonText({ crawlgate_acg_rules: groups }),
      'acg.json': jsonText({
        endpoint: ENDPOINTS[options.site],
        groups: Object.keys(forms),
        note: `An ACG takes IPv4 only, so IPv6 is left out: ${plural(ipv6, 'range')}.`,
      }),
    };
  },
});
