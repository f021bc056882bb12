import * as z from 'zod';
import { anyOf } from '../../verdict/claim.js';
import { type AgentGroup, LISTED_VERDICTS, type VerdictModel } from '../../verdict/model.js';
import { firstToken, hasHint, isClaim, letterPairs, TOKEN, usualClaim } from '../caddy-claim.js';
import type { Files } from '../exporter.js';
import { lines, NOTICE } from '../lines.js';
import { chunk } from '../quota.js';
import { defineVerdictExporter } from '../verdict-exporter.js';
import { secondsBefore } from '../verdict-tables.js';

const AGENT = '{http.vars.crawlgate_agent}';

export const caddyVerdict = defineVerdictExporter({
  type: 'caddy-verdict',
  // Caddy 2.6 has only remote_ip, which cannot see past a proxy.
  options: z.object({ matcher: z.enum(['client_ip', 'remote_ip']).default('client_ip') }),
  render(model, { matcher }): Files {
    const pairs = letterPairs(model.hints).map((pair) => `header User-Agent "*${pair}*"`);
    // Caddy tries every route in turn, so the groups stand in batches.
    const judged = chunk(model.groups, 9).flatMap((batch, at) =>
      route(
        `batch${at}`,
        isAgent(batch.flatMap(({ tokens }) => tokens)),
        batch.flatMap((group, index) => judgeGroup(group, `group${at}_${index}`, matcher)),
      ),
    );
    // Some releases expand placeholders in the text that vars_regexp tests, and this text is the client's.
    const isExempt = `expression \`{http.request.orig_uri}.split('?')[0] == '${model.exemptPath}'\``;
    return {
      'verdict.caddy': lines([
        `# ${NOTICE}`,
        '# Import it in a "route". It sets {vars.crawlgate_verdict} to genuine, customer, fake or unknown, or leaves it',
        '# unset if the request claims no crawler. It refuses nobody. A later "vars" overrides an earlier one.',
        '# For Caddy 2.6, which has no client_ip, give the exporter "matcher: remote_ip".',
        ...route('pair', pairs.join('\n'), [
          ...findAgent(model),
          ...route('claim', isSet(AGENT), ['vars crawlgate_verdict unknown', ...judged]),
          ...route('fake', 'vars crawlgate_verdict fake', set('exempt', isExempt, 'verdict unknown')),
        ]),
      ]),
    };
  },
});

function findAgent({ hints, tokens }: VerdictModel): string[] {
  const read = (pattern: string): string => `header_regexp crawlgate User-Agent \`${pattern}\``;
  const tokenRead = [
    ...set('token', isSet(TOKEN), 'verdict unknown'),
    ...set('alone', `expression \`${isClaim()}\``, `agent ${TOKEN}`),
  ];
  const hinted = route('hint', `expression \`${hasHint(hints)}\``, route('read', read(firstToken(tokens)), tokenRead));
  return [
    ...set('usual', read(usualClaim(tokens)), `agent ${TOKEN}`),
    ...route('unusual', `not ${isSet(AGENT)}`, hinted),
  ];
}

function judgeGroup(group: AgentGroup, name: string, matcher: string): string[] {
  const { tokens, fakeUntil, note } = group;
  const fake = fakeUntil
    ? set(`${name}_fake`, matches('{time.now.unix}', `^${secondsBefore(fakeUntil)}`), 'verdict fake')
    : [];
  const listed = LISTED_VERDICTS.filter((verdict) => group[verdict].length > 0).flatMap((verdict) =>
    set(`${name}_${verdict}`, `${matcher} ${group[verdict].flatMap(withMapped).join(' ')}`, `verdict ${verdict}`),
  );
  return [`# ${note}`, ...route(name, isAgent(tokens), [...fake, ...listed])];
}

/** A proxy may give an IPv4 client as ::ffff:192.0.2.1, which Caddy takes for an IPv6 address. */
function withMapped(cidr: string): string[] {
  const [address, length] = cidr.split('/');
  return cidr.includes(':') ? [cidr] : [cidr, `::ffff:${address}/${96 + Number(length)}`];
}

function isAgent(tokens: readonly string[]): string {
  return matches(AGENT, `(?i)^(?:${anyOf(tokens)})$`);
}

/** To Caddy 2.6, a placeholder that is not set reads "<nil>". */
function isSet(placeholder: string): string {
  return matches(placeholder, '^\\w');
}

function matches(placeholder: string, pattern: string): string {
  return `vars_regexp crawlgate_test ${placeholder} \`${pattern}\``;
}

/** Sets one of our variables, if the condition holds. */
function set(name: string, condition: string, assignment: string): string[] {
  return [`@crawlgate_${name} ${condition}`, `vars @crawlgate_${name} crawlgate_${assignment}`];
}

function route(name: string, condition: string, body: readonly string[]): string[] {
  return [...block(`@crawlgate_${name}`, condition.split('\n')), ...block(`route @crawlgate_${name}`, body)];
}

function block(head: string, rows: readonly string[]): string[] {
  return [`${head} {`, ...rows.map((row) => `\t${row}`), '}'];
}
