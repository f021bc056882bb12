import { messageOf } from '../../base/errors.js';
import { run } from '../../base/system/run.js';
import type { NamedSet } from '../sets.js';

/** A zone or a policy: the flag that selects it, and the lines of its listing. */
interface Scope {
  flag: string;
  settings: string[];
}

function firewallCmd(...args: string[]): Promise<string> {
  return run('firewall-cmd', args, { timeoutSeconds: 60 });
}

async function readScopes(): Promise<Scope[]> {
  const parse = (kind: string, listing: string): Scope[] =>
    [...listing.matchAll(/^(\S+).*((?:\n[ \t].*)*)/gm)].map(([, name, body = '']) => ({
      flag: `--${kind}=${name}`,
      settings: body.split('\n').map((line) => line.trim()),
    }));
  const [zones, policies] = await Promise.all([
    firewallCmd('--list-all-zones'),
    firewallCmd('--list-all-policies').catch((error: unknown) => {
      // Policies came in firewalld 0.9.
      if (messageOf(error).includes('usage:')) return '';
      throw error;
    }),
  ]);
  return [...parse('zone', zones), ...parse('policy', policies)];
}

/**
 * Runs `change` while these prefixes are treated as members of the set: each zone or rich rule that names the set gets
 * a twin that names the prefix. The twins are never saved.
 */
export async function whileAdmitting(set: NamedSet, change: () => Promise<void>): Promise<void> {
  const scopes = set.prefixes?.length ? await readScopes() : [];
  const undo: string[][] = [];
  try {
    for (const { flag, settings } of scopes) {
      for (const [kind, twins] of Object.entries(twinsIn(settings, set))) {
        if (twins.length === 0) continue;
        undo.push([flag, ...twins.map((twin) => `--remove-${kind}=${twin}`)]);
        await firewallCmd(flag, ...twins.map((twin) => `--add-${kind}=${twin}`));
      }
    }
    await change();
  } finally {
    for (const args of undo) await firewallCmd(...args);
  }
}

/** Leaves out any twin that the operator has too, which must not be removed afterwards. */
function twinsIn(settings: readonly string[], { name, family, prefixes = [] }: NamedSet): Record<string, string[]> {
  const sources = settings.find((line) => line.startsWith('sources:'))?.split(' ') ?? [];
  const match = `source ipset="${name}"`;
  const rules = settings
    .filter((line) => line.startsWith('rule ') && line.includes(match))
    .map((rule) => (rule.includes(' family="') ? rule : rule.replace(match, `family="${family}" ${match}`)))
    .flatMap((rule) => prefixes.map((prefix) => rule.replace(match, `source address="${prefix}"`)));
  return {
    source: sources.includes(`ipset:${name}`) ? prefixes.filter((prefix) => !sources.includes(prefix)) : [],
    'rich-rule': rules.filter((rule) => !settings.includes(rule)),
  };
}
