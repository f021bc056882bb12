import { anyOf, hintPattern } from '../../verdict/claim.js';
import type { Files } from '../exporter.js';
import { lines, NOTICE } from '../lines.js';
import { checkPattern, defineVerdictExporter } from '../verdict-exporter.js';
import { addressTable, verdictTable } from '../verdict-tables.js';

/** nginx reads a parameter into a buffer of 4 kB. */
const MAX_PATTERN = 4_080;

export const nginxVerdict = defineVerdictExporter({
  type: 'nginx-verdict',
  render({ hints, claimPattern, groups, exemptPath }): Files {
    const rows = verdictTable(groups, {
      listed: (pattern) => `"~*${pattern}" $1;`,
      fake: (pattern) => `"~*${pattern}" $crawlgate_unlisted;`,
    });
    return {
      'verdict.conf': lines([
        `# ${NOTICE}`,
        '# Include it in "http". It sets $crawlgate_verdict to genuine, customer, fake or unknown, or to "" if the',
        '# request claims no crawler. It refuses nobody.',
        '',
        '# Most requests get no further than this.',
        'map $http_user_agent $crawlgate_verdict {',
        `    "~*${hintPattern(hints)}" $crawlgate_judged;`,
        '}',
        '',
        '# The crawler that the request claims to be. Text that only mentions one is skipped.',
        'map $http_user_agent $crawlgate_agent {',
        `    "~*${checkPattern(claimPattern, MAX_PATTERN)}" $1;`,
        '}',
        '',
        "# The verdict that the address gives to the agent's group, or else fake, while the time is before the expiry.",
        'map "$crawlgate_agent:$msec:$crawlgate_address" $crawlgate_judged {',
        '    default unknown;',
        '    "~^:" "";',
        ...rows.map((row) => `    ${row}`),
        '}',
        '',
        'map $request_uri $crawlgate_unlisted {',
        '    default fake;',
        `    "~^${anyOf([exemptPath])}(?:\\?|$)" unknown;`,
        '}',
        '',
        'geo $crawlgate_address {',
        ...addressTable(groups).map(([prefix, value]) => `    ${prefix} "${value}";`),
        '}',
      ]),
    };
  },
});
