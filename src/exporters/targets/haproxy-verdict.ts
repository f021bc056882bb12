import { join } from 'node:path';
import { hintPattern } from '../../verdict/claim.js';
import type { Files } from '../exporter.js';
import { lines, NOTICE } from '../lines.js';
import { checkPattern, defineVerdictExporter } from '../verdict-exporter.js';
import { addressTable, verdictTable } from '../verdict-tables.js';

/** HAProxy reads a line of a map into one buffer, by default of 16 kB. */
const MAX_PATTERN = 16_000;

/** HAProxy has no include, so verdict.cfg is pasted once, and all that can change is in the other files. */
export const haproxyVerdict = defineVerdictExporter({
  type: 'haproxy-verdict',
  render({ hints, claimPattern, groups, exemptPath }, _options, context): Files {
    const file = (name: string): string => join(context.dir, name);
    if (/[,()'"\\\p{C}]/u.test(context.dir)) {
      throw new Error('HAProxy cannot name a folder with a comma, a bracket, a quote or a backslash. Set another dir.');
    }
    const table = (rows: readonly string[]): string => lines([`# ${NOTICE}`, ...rows]);
    // req.hdr would cut the header at a comma.
    const header = 'req.fhdr(user-agent,1)';
    const isClaim = 'if { var(txn.crawlgate_agent) -m found }';
    return {
      'verdict.cfg': lines([
        '# Paste these lines into a frontend, once. They set txn.crawlgate_verdict to genuine, customer, fake or unknown,',
        '# or leave it unset if the request claims no crawler. They refuse nobody.',
        `http-request set-var(txn.crawlgate_agent) '${header},map_regm(${file('agents.map')})' if { ${header} -m reg -f '${file('hints.acl')}' }`,
        `http-request set-var(txn.crawlgate_address) 'src,map_ip(${file('addresses.map')})' ${isClaim}`,
        `http-request set-var(txn.crawlgate_time) date ${isClaim}`,
        `http-request set-var(txn.crawlgate_verdict) 'var(txn.crawlgate_agent),concat(:,txn.crawlgate_time),concat(:,txn.crawlgate_address),map_regm(${file('verdicts.map')},unknown)' ${isClaim}`,
        `http-request set-var(txn.crawlgate_verdict) str(unknown) if { var(txn.crawlgate_verdict) -m str fake } { path ${exemptPath} }`,
      ]),
      'hints.acl': table([keyOf(hintPattern(hints))]),
      'agents.map': table([`${checkPattern(keyOf(claimPattern), MAX_PATTERN)} \\1`]),
      'addresses.map': table(addressTable(groups).map((row) => row.join(' '))),
      'verdicts.map': table(
        verdictTable(groups, {
          listed: (pattern) => `${keyOf(pattern)} \\1`,
          fake: (pattern) => `${keyOf(pattern)} fake`,
        }),
      ),
    };
  },
});

/** A space would end the key. */
function keyOf(pattern: string): string {
  return `(?i)${pattern.replaceAll(' ', '\\x20')}`;
}
