// The lines that admit a list for the first time, for the file from which nftables.service loads this host's rules.
import { readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { readIfPresent } from '../../base/system/files.js';
import { isRunning, readUnit } from '../../base/system/units.js';
import type { Config } from '../../config/load.js';
import { setNames } from '../../exporters/sets.js';
import type { Target } from '../../exporters/target.js';
import { setOptions } from '../../kernel/nft.js';
import { type Addition, nftCommand, ownerOf } from '../../kernel/rules/advice.js';
import type { Ruleset, Table } from '../../kernel/rules/ruleset.js';
import { setUses } from '../../kernel/rules/uses.js';
import { adviceFor, seesSets, sudoOf, tableOf } from '../../sync/rules/targets.js';

export interface SavedRuleset {
  path: string;
  /** With that of the files which it includes, and without comments. */
  text: string;
}

/** nft allows no more. */
const MAX_INCLUDE_DEPTH = 16;

function filesLike(pattern: string): string[] {
  if (!pattern.includes('*')) return [pattern];
  const [start = '', end = ''] = basename(pattern).split('*');
  const names = readdirSync(dirname(pattern)).filter((name) => name.startsWith(start) && name.endsWith(end));
  return names.map((name) => join(dirname(pattern), name));
}

function readWithIncludes(path: string, depth = 0): string {
  try {
    const texts = filesLike(path).map((file) => String(readIfPresent(file) ?? '').replace(/#.*/g, ''));
    const includes = depth < MAX_INCLUDE_DEPTH ? [...texts.join('\n').matchAll(/\binclude\s+"([^"]+)"/g)] : [];
    return [...texts, ...includes.map(([, file = '']) => readWithIncludes(resolve('/etc', file), depth + 1))].join(
      '\n',
    );
  } catch {
    // What cannot be read declares no table, so its rules get the general advice.
    return '';
  }
}

/** Undefined unless the service has loaded it. */
export async function readSavedRuleset(): Promise<SavedRuleset | undefined> {
  const unit = await readUnit('nftables.service');
  const path = / -f (\/\S+)/.exec(unit.ExecStart)?.[1];
  return path && isRunning(unit) ? { path, text: readWithIncludes(path) } : undefined;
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
