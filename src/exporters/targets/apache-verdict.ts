import { groupBy } from '../../base/group-by.js';
import { cidrsOf, networkAround, prefixOf, toPrefixes } from '../../base/ip/prefix.js';
import { merge } from '../../base/ip/ranges.js';
import { HOUR } from '../../base/time.js';
import { anyOf, hintPattern } from '../../verdict/claim.js';
import { type AgentGroup, LISTED_VERDICTS } from '../../verdict/model.js';
import type { Files } from '../exporter.js';
import { lines, NOTICE } from '../lines.js';
import { checkPattern, defineVerdictExporter } from '../verdict-exporter.js';

/** The longest pattern that Apache's expressions take. */
const MAX_PATTERN = 8_190;
/** %{TIME} is local, and no zone is further behind UTC than this. */
const ZONE_MARGIN = 12 * HOUR;

// SetEnvIf would let a request header stand in for a variable, and %{HTTP_USER_AGENT} would add "Vary" to every reply.
const HEADER = "req_novary('User-Agent')";
const AGENT = "reqenv('CRAWLGATE_AGENT')";

export const apacheVerdict = defineVerdictExporter({
  type: 'apache-verdict',
  render({ hints, claimPattern, groups, exemptPath }): Files {
    /** One directive for all groups, since every request pays for every directive. */
    const set = (verdict: string, testsOf: (group: AgentGroup) => string[]): string[] => {
      const cases = groups.flatMap((group) => {
        const tests = testsOf(group);
        const tokens = group.tokens.map((token) => `'${token.toLowerCase()}'`);
        return tests.length > 0
          ? `tolower(${AGENT}) in {${tokens.join(', ')}} && (${tests.join(' || \\\n        ')})`
          : [];
      });
      if (cases.length === 0) return [];
      return [`SetEnvIfExpr "-n ${AGENT} && ( \\\n    ${cases.join(' || \\\n    ')})" CRAWLGATE_VERDICT=${verdict}`];
    };
    const isNotExempt = `%{THE_REQUEST} !~ m#^\\S+ (?:\\w+://[^/?]*)?${anyOf([exemptPath])}[? ]#`;
    return {
      'verdict.conf': lines([
        `# ${NOTICE}`,
        '# Include it in the server or a virtual host. It sets CRAWLGATE_VERDICT to genuine, customer, fake or unknown, or',
        '# leaves it unset if the request claims no crawler. It refuses nobody. A later line overrides an earlier one.',
        ...groups.map(({ note }) => `# ${note}`),
        '',
        `SetEnvIfExpr "${HEADER} =~ m#${hintPattern(hints)}#i && \\`,
        `    ${HEADER} =~ m#${checkPattern(claimPattern, MAX_PATTERN)}#i" \\`,
        '    CRAWLGATE_AGENT=$1 CRAWLGATE_VERDICT=unknown',
        ...set('fake', ({ fakeUntil }) => (fakeUntil ? [`%{TIME} -lt ${localTime(fakeUntil)} && ${isNotExempt}`] : [])),
        ...LISTED_VERDICTS.flatMap((verdict) => set(verdict, (group) => addressTests(group[verdict]))),
      ]),
    };
  },
});

/** Apache tries each prefix in turn, so those of one network stand behind one test for that network. */
function addressTests(cidrs: readonly string[]): string[] {
  const networkOf = (cidr: string): string => {
    const prefix = prefixOf(cidr);
    return cidrsOf(toPrefixes(merge([prefix, networkAround(prefix.first)]))).join();
  };
  return groupBy(cidrs, networkOf).flatMap(([network, inside]) => {
    const tests = inside.map((cidr) => `-R '${cidr}'`);
    return tests.length > 1 ? `-R '${network}' && (${tests.join(' || ')})` : tests;
  });
}

/** As %{TIME} has it: 20270131120000. */
function localTime(time: string): string {
  return new Date(Date.parse(time) - ZONE_MARGIN).toISOString().replace(/\D/g, '').slice(0, 14);
}
