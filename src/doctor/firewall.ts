import type { Config } from '../config/load.js';
import { UnreadableError } from '../errors.js';
import { setName } from '../exporters/sets.js';
import { nftablesOptions } from '../exporters/targets/nftables.js';
import { FAMILIES } from '../ip/address.js';
import { readState } from '../state/state.js';
import { makePlan, NO_DECISION, type TargetPlan } from '../sync/plan.js';
import { run } from '../system/run.js';
import { abbreviateList } from '../text.js';
import type { Time } from '../time.js';
import { examine, type Finding, ok, type Report } from './finding.js';
import { iptablesUses, nftablesUses, type SetUse } from './rules.js';

interface Firewall {
  tool: string;
  uses(options: unknown): Promise<SetUse[]>;
  /** A rule that admits a set. */
  example(set: string, options: unknown): string;
}

const FIREWALLS: Record<string, Firewall> = {
  nftables: {
    tool: 'nft',
    uses: (options) => nftablesUses(nftablesOptions.parse(options).table),
    example: (set, options) =>
      `to table ${nftablesOptions.parse(options).table}: ip saddr @${set} tcp dport { 80, 443 } accept`,
  },
  ipset: {
    tool: 'ipset',
    uses: iptablesUses,
    example: (set) => `to iptables: -A INPUT -p tcp --dport 443 -m set --match-set ${set} src -j ACCEPT`,
  },
};

export async function checkTargets(config: Config, now: Time): Promise<Finding[]> {
  const findings: Finding[] = [];
  const planning = await examine('exporters', `${config.command} recover`, async () => {
    const { targets } = await makePlan(config, readState(config), NO_DECISION, now);
    for (const plan of targets) findings.push(...(await checkTarget(config, plan)));
    return [];
  });
  return [...planning, ...findings];
}

async function checkTarget(config: Config, plan: TargetPlan): Promise<Finding[]> {
  const { label, exporter, options, apply } = plan.target;
  const contents = await examine(label, `Remove the cause, then run: ${config.command} restore`, () =>
    checkContents(config, plan),
  );
  const firewall = FIREWALLS[exporter.type];
  if (!firewall) return contents;
  if (!apply) {
    const fix = `To update the kernel, set "apply: true" on the ${label} exporter.`;
    return [
      ...contents,
      { check: label, status: 'note', message: 'it writes files only, so its sets and rules were not checked', fix },
    ];
  }
  const tool = await examine(`${label} tool`, `Install ${exporter.type}.`, async () => {
    const version = await run(firewall.tool, ['--version']).catch((error) => {
      throw error instanceof UnreadableError && error.message.includes('not installed')
        ? new Error(error.message)
        : error;
    });
    return ok(version.split('\n')[0] ?? '');
  });
  const rules = await examine(`${label} rules`, 'Load your ruleset.', async () =>
    // With no table there are no rules.
    checkRules(config, plan, firewall, plan.alsoLost ? [] : await firewall.uses(options)),
  );
  return [...tool, ...contents, ...rules];
}

function checkContents({ command }: Config, { fault, files, sets, pending, target }: TargetPlan): Report {
  if (fault) throw fault.unread ? new UnreadableError(fault.reason) : new Error(fault.reason);
  const named = (action: string): string[] =>
    [...files, ...sets].filter((item) => item.action === action).map(({ name }) => name);
  const [missing, different] = [named('create'), [...named('update'), ...named('remove')]];
  if (pending.length > 0)
    return {
      status: 'problem',
      message: `${abbreviateList(pending)}: not filled, for want of a snapshot`,
      fix: `${command} sync`,
    };
  if (missing.length > 0)
    return { status: 'problem', message: `missing: ${abbreviateList(missing)}`, fix: `${command} restore` };
  if (different.length > 0)
    return {
      status: 'problem',
      message: `not as the snapshots say: ${abbreviateList(different)}`,
      fix: `${command} restore`,
    };
  return ok(`its ${target.apply ? 'sets and files' : 'files'} match the snapshots`);
}

function checkRules(
  config: Config,
  { target, retired }: TargetPlan,
  firewall: Firewall,
  uses: readonly SetUse[],
): Report[] {
  const setsOf = (list: string): string[] => FAMILIES.map((family) => setName(list, family));
  const isUsed = (set: string): boolean => uses.some((use) => use.set === set);
  const used = target.lists.filter((list) => setsOf(list).some(isUsed));
  const isOpen = (list: string): boolean =>
    config.sources.some(({ name, control }) => control === 'customers' && config.lists.get(list)?.includes(name));
  const example = firewall.example(setName(target.lists[0] ?? '', 'ipv4'), target.options);
  return [
    used.length > 0
      ? ok(`rules use ${used.flatMap(setsOf).filter(isUsed).join(', ')}`)
      : { status: 'problem', message: 'no rule uses any of the sets, so they admit nobody', fix: `Add ${example}` },
    ...used
      .flatMap(setsOf)
      .filter((set) => !isUsed(set))
      .map(
        (set): Report => ({
          status: 'note',
          message: `no rule uses ${set}`,
          fix: 'If the site has that address family, add the same rule for it.',
        }),
      ),
    ...used
      .filter((list) => isOpen(list) && uses.some(({ set, admits }) => admits && setsOf(list).includes(set)))
      .map(
        (list): Report => ({
          status: 'problem',
          message: `a rule admits ${list}, through which any Google Cloud customer can send requests`,
          fix: 'Remove that rule, unless you mean to admit the public.',
        }),
      ),
    ...retired
      .filter((list) => setsOf(list).some(isUsed))
      .map(
        (list): Report => ({
          status: 'problem',
          message: `a rule uses ${list}, which is no longer configured and is empty`,
          fix: `Remove that rule, then run: ${config.command} forget ${list}`,
        }),
      ),
  ];
}
