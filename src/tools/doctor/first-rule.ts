// The lines that admit a list for the first time, for the file from which nftables.service loads this host's rules.
import { readIfPresent } from '../../base/system/files.js';
import { isRunning, readUnit } from '../../base/system/units.js';
import type { Config } from '../../config/load.js';
import { setNames } from '../../exporters/sets.js';
import type { Target } from '../../exporters/target.js';
import { setOptions } from '../../kernel/nft.js';
import { type Addition, nftCommand, ownerOf } from '../../kernel/rules/advice.js';
import type { Ruleset, Table } from '../../kernel/rules/ruleset.js';
import { setUses } from '../../kernel/rules/uses.js';
import { expandRuleset } from '../../kernel/ruleset.js';
import { adviceFor, seesSets, sudoOf, tableOf } from '../../sync/rules/targets.js';

export interface SavedRuleset {
  path: string;
  /** With that of the files which it includes, and without comments. */
  text: string;
}

/** Undefined unless the service has loaded it. */
export async function readSavedRuleset(): Promise<SavedRuleset | undefined> {
  const unit = await readUnit('nftables.service');
  const path = / -f (\/\S+)/.exec(unit.ExecStart)?.[1];
  if (!path || !isRunning(unit)) return undefined;
  return { path, text: (await expandRuleset(path)).replace(/#.*/g, '') };
}

function declares({ text }: SavedRuleset, { tool, name }: Table): boolean {
  const tables = text.matchAll(/\btable\s+(?:(ip6?|inet|arp|bridge|netdev)\s+)?([\w-]+)/g);
  return tool === 'nft' && [...tables].some(([, family = 'ip', table]) => `${family} ${table}` === name);
}

/** The steps that move the target's sets to the table. */
function moveSets(config: Config, target: Target, table: string): string[] {
  const [file, setting] = [config.file ?? 'the configuration', `table: ${tableOf(target)}`];
  const isPlain = /^[\w./-]+$/.test(file) && String(readIfPresent(file)).split(setting).length === 2;
  const edit = isPlain
    ? `${sudoOf(config)}sed -i 's/${setting}/table: ${table}/' ${file}`
    : `# First give the ${target.label} exporter "table: ${table}" in ${file}.`;
  return [edit, `${config.adminCommand} sync`];
}

/** One edit and a few commands. Undefined if the file does not load the table, or already names the sets. */
export function firstRuleFix(
  { config, target, ruleset, saved }: { config: Config; target: Target; ruleset: Ruleset; saved: SavedRuleset },
  additions: readonly Addition[],
): string[] | undefined {
  const table = additions.find(({ accepts }) => accepts === 'set')?.chain.table;
  const own = additions.filter(
    (addition) => addition.chain.table === table && nftCommand(addition) && !ownerOf(addition),
  );
  const sets = new Map(own.filter(({ accepts }) => accepts === 'set').map(({ set, family }) => [set, family]));
  if (!table || !tableOf(target) || sets.size === 0 || !declares(saved, table)) return undefined;
  if ([...sets.keys()].some((set) => saved.text.includes(`@${set}`))) return undefined;
  const mustMove = !seesSets(table, target);
  const usesOurs = (other: Table): boolean =>
    setUses(other).some(({ set }) => target.lists.flatMap(setNames).includes(set));
  if (mustMove && ruleset.some((other) => seesSets(other, target) && usesOurs(other))) return undefined;

  const rules = [...new Set(own.flatMap((addition) => nftCommand(addition) ?? []))];
  const lines = [
    ...[...sets].map(([set, family]) => `add set ${table.name} ${set} ${setOptions(family)}`),
    ...rules,
    ...(saved.text.includes(`"${target.dir}/`) ? [] : [`include "${target.dir}/*.nft"`]),
  ];
  // A reload would take away the tables of Docker, fail2ban and the like.
  const wipes =
    /\bflush\s+ruleset/.test(saved.text) && ruleset.some((other) => other.hooks.length > 0 && !declares(saved, other));
  const load = `${sudoOf(config)}${wipes ? `nft '${rules.join('; ')}'` : 'systemctl reload nftables'}`;
  const indented = (texts: string[]): string[] => texts.map((text) => `  ${text}`);
  return [
    `Add these lines at the end of ${saved.path}:`,
    ...indented(lines),
    'Then run:',
    ...indented([...(mustMove ? moveSets(config, target, table.name) : []), load]),
    ...additions.filter((addition) => !own.includes(addition)).map((addition) => adviceFor(config, addition)),
  ];
}
