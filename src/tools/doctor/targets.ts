import { isNotInstalled, messageOf, UnreadableError } from '../../base/errors.js';
import { run } from '../../base/system/run.js';
import { abbreviateList } from '../../base/text.js';
import type { Time } from '../../base/time.js';
import type { Config } from '../../config/load.js';
import type { Target } from '../../exporters/target.js';
import { nftablesOptions } from '../../exporters/targets/nftables.js';
import { tryNft } from '../../kernel/nft.js';
import { managersOf } from '../../kernel/rules/advice.js';
import { readKernel } from '../../kernel/rules/read.js';
import type { Kernel } from '../../kernel/rules/walk.js';
import { readState } from '../../state/state.js';
import { makePlan } from '../../sync/plan.js';
import type { TargetPlan } from '../../sync/plan-target.js';
import { isFirewall } from '../../sync/rules/targets.js';
import { examine, type Finding, firstSnapshotFix, ok, type Report } from './finding.js';
import { checkRules } from './rules.js';

/** Each exporter's files and sets, and for a firewall its tool and rules too. */
export async function checkTargets(config: Config, now: Time): Promise<Finding[]> {
  const findings: Finding[] = [];
  const planning = await examine('exporters', `${config.adminCommand} recover`, async () => {
    // As a pass with no news, since a repair would not try the host's ruleset.
    const { targets } = await makePlan(config, readState(config), () => ({ events: [], results: {} }), now);
    let kernel: Promise<Kernel> | undefined;
    const readOnce = (): Promise<Kernel> => (kernel ??= readKernel());
    for (const plan of targets) findings.push(...(await checkTarget(config, plan, readOnce)));
    // A failure to read it is among the findings already.
    const read = await kernel?.catch(() => undefined);
    if (read) findings.push({ check: 'firewall', ...describeFirewall(read) });
    return [];
  });
  return [...planning, ...findings];
}

function describeFirewall({ ruleset, complete }: Kernel): Report {
  const managers = managersOf(ruleset);
  const message = managers.length > 0 ? `this host has rules from ${managers.join(', ')}` : 'this host has no rules';
  if (complete) return { status: 'note', message };
  return { status: 'note', message: `${message}; only those of iptables could be read`, fix: 'Install nftables.' };
}

async function checkTarget(config: Config, plan: TargetPlan, kernel: () => Promise<Kernel>): Promise<Finding[]> {
  const { label, exporter, apply } = plan.target;
  const contents = await examine(label, `Remove the cause, then run: ${config.adminCommand} restore`, () =>
    checkContents(config, plan),
  );
  if (!isFirewall(plan.target)) return contents;
  if (!apply) {
    const fix = `To update the kernel, set "apply: true" on the ${label} exporter.`;
    const message = 'it writes files only, so its sets and rules were not checked';
    return [...contents, { check: label, status: 'note', message, fix }];
  }
  const fix = exporter.type === 'ipset' ? 'Install ipset.' : 'Install nft 0.9.8 or later, or use the ipset exporter.';
  return [
    ...(await examine(`${label} tool`, fix, () => checkTool(plan.target))),
    ...contents,
    ...(await examine(`${label} rules`, 'Remove the cause.', async () => checkRules(config, await kernel(), plan))),
  ];
}

async function checkTool({ exporter, options }: Target): Promise<Report[]> {
  if (exporter.type === 'firewalld') return [];
  const output = await run(exporter.type === 'ipset' ? 'ipset' : 'nft', ['--version']).catch((error) => {
    // The exporter needs this program, so its absence is a failure.
    throw isNotInstalled(error) ? new Error(messageOf(error)) : error;
  });
  const [version = ''] = output.split('\n');
  if (exporter.type === 'nftables') {
    if (/ v0\.([0-8]\b|9\.[0-7]\b)/.test(version)) throw new Error(`${version} is too old`);
    await tryNft(nftablesOptions.parse(options).table);
  }
  return [ok(version)];
}

function checkContents(config: Config, { fault, files, sets, pending, target }: TargetPlan): Report {
  const { adminCommand } = config;
  if (fault) throw fault.unread ? new UnreadableError(fault.reason) : new Error(fault.reason);
  const named = (action: string): string[] =>
    [...files, ...sets].filter((item) => item.action === action).map(({ name }) => name);
  const [missing, different] = [named('create'), [...named('update'), ...named('remove')]];
  if (pending.length > 0)
    return {
      status: 'problem',
      message: `${abbreviateList(pending)}: left as it is, because a source has no snapshot yet`,
      fix: firstSnapshotFix(config),
    };
  if (missing.length > 0)
    return { status: 'problem', message: `missing: ${abbreviateList(missing)}`, fix: `${adminCommand} restore` };
  if (different.length > 0)
    return {
      status: 'problem',
      message: `not as the snapshots say: ${abbreviateList(different)}`,
      fix: `${adminCommand} restore`,
    };
  return ok(`its ${target.apply ? 'sets and files' : 'files'} match the snapshots`);
}
