import { run } from '../system/run.js';

/** One rule's use of a set. */
export interface SetUse {
  set: string;
  /** False only for a rule that plainly drops or rejects what is in the set. */
  admits: boolean;
}

export async function nftablesUses(table: string): Promise<SetUse[]> {
  const listing = await run('nft', ['--json', '--terse', `list table ${table}`]);
  const items: { rule?: { expr: unknown } }[] = JSON.parse(listing).nftables;
  const rules = items.flatMap(({ rule }) => (rule ? JSON.stringify(rule.expr) : []));
  return rules.flatMap((rule) => {
    const refuses = /\{"(drop|reject)":/.test(rule);
    return [...rule.matchAll(/"op":"([^"]+)"(?:(?!"op").)*?"right":"@([^"]+)"/g)].map((match) => ({
      set: match[2] ?? '',
      admits: (match[1] === '!=') === refuses,
    }));
  });
}

export async function iptablesUses(): Promise<SetUse[]> {
  const saved = await Promise.all([run('iptables-save', []), run('ip6tables-save', [])]);
  return saved
    .flatMap((rules) => rules.split('\n'))
    .flatMap((rule) =>
      [...rule.matchAll(/(! )?--match-set (\S+)/g)].map((match) => ({
        set: match[2] ?? '',
        admits: (match[1] !== undefined) === /-j (DROP|REJECT)\b/.test(rule),
      })),
    );
}
