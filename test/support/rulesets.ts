import { join } from 'node:path';
import { ROOT } from './machine.js';

/** What an operator may add to the declaration of a set. With `none`, only crawlgate's file declares it. */
export const DECLARATIONS = {
  plain: 'flags interval;',
  counter: 'flags interval; counter;',
  timeout: 'flags interval, timeout;',
  elements: 'flags interval; elements = { 66.249.0.0/16 };',
  none: undefined,
};

/** A ruleset that admits google_crawlers to port 80, drops the rest, and includes the files in `dir`. */
export function rulesetText(dir: string, declaration: string, flushes: boolean) {
  const options = DECLARATIONS[declaration];
  const include = `include "${dir}/*.nft"`;
  const sets = `set google_crawlers_v4 { type ipv4_addr; ${options} }
  set google_crawlers_v6 { type ipv6_addr; flags interval; }`;
  return `${flushes ? 'flush ruleset' : ''}
${options ? '' : include}
table inet filter {
  ${options ? sets : ''}
  chain input {
    type filter hook input priority 0; policy drop;
    iif lo accept; meta l4proto ipv6-icmp accept
    ip saddr @google_crawlers_v4 tcp dport { 80, 443 } accept
    ip6 saddr @google_crawlers_v6 tcp dport { 80, 443 } accept
  }
}
${options ? include : ''}
`;
}

/** What nftables.service does to start, with crawlgate's drop-in. Only the load itself may fail it. */
export function startNftables(ruleset: string) {
  const step = (name: string) => `sh ${join(ROOT, 'dist/ruleset.sh')} ${name} ${ruleset} || true`;
  return `${step('before')}; nft -f ${ruleset}; ${step('after')}`;
}
