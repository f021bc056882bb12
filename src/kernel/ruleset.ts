// Whether the host's own nftables ruleset loads with our file. ruleset.sh asks nft, here and at each boot.
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { messageOf } from '../base/errors.js';
import { readIfPresent } from '../base/system/files.js';
import { run } from '../base/system/run.js';

const SCRIPT = fileURLToPath(new URL('ruleset.sh', import.meta.url));
/** Several trials of a ruleset, with lists of up to 100,000 prefixes. */
const TIMEOUT_SECONDS = 60;

/** What nftables.service loads on RHEL, or else on Debian. */
export function defaultRuleset(): string {
  return existsSync('/etc/sysconfig/nftables.conf') ? '/etc/sysconfig/nftables.conf' : '/etc/nftables.conf';
}

/** False also for a ruleset that this user cannot read. */
export function includesFiles(ruleset: string): boolean {
  try {
    return /\binclude\s*"/.test(readIfPresent(ruleset)?.toString() ?? '');
  } catch {
    return false;
  }
}

export type Trial =
  /** `text` has as few lists set aside as make the ruleset load. */
  | { verdict: 'loads'; text: string }
  /**
   * `refused`: only the file that is there now lets it load. `broken`: nothing does. `needed`: it cannot be read, and
   * running rules use the sets in `cause`, which the text no longer declares.
   */
  | { verdict: 'refused' | 'broken' | 'needed' | 'unanswered'; cause: string }
  /** The ruleset cannot be read or does not include the file, or this user may not ask nft. */
  | { verdict: 'unknown' };

/** Tries a new text for the file at `path`. With `alone`, one that no ruleset includes is tried on the running rules. */
export async function tryFile(ruleset: string, path: string, text: string, alone: boolean): Promise<Trial> {
  const args = [SCRIPT, 'try', ruleset, path, String(alone)];
  const output = await run('sh', args, { input: text, timeoutSeconds: TIMEOUT_SECONDS }).catch(
    (error: unknown) => `unanswered ${messageOf(error)}`,
  );
  const [head = '', verdict, cause = ''] = /^(\w+) ?(.*)\n?/.exec(output) ?? [];
  if (verdict === 'loads') return { verdict, text: `${output.slice(head.length)}\n` };
  return verdict === 'refused' || verdict === 'broken' || verdict === 'needed' || verdict === 'unanswered'
    ? { verdict, cause }
    : { verdict: 'unknown' };
}

/** Undoes whatever of ours would fail the ruleset that is about to load. */
export async function prepareLoad(ruleset: string, path: string): Promise<void> {
  await run('sh', [SCRIPT, 'before', ruleset, path], { timeoutSeconds: TIMEOUT_SECONDS });
}

/** The ruleset with what it includes in place. Empty if a part of it cannot be read. */
export function expandRuleset(ruleset: string): Promise<string> {
  return run('sh', [SCRIPT, 'show', ruleset], { timeoutSeconds: TIMEOUT_SECONDS });
}

/** The file as it is with no list set aside. */
export function withNothingAside(text: string): string {
  return text.includes('#aside') ? text.replace(/^#aside:.*\n|^#aside /gm, '') : text;
}

/** The lists that a file has set aside, and nft's complaint about them. */
export function readAside(text: string): { lists: string[]; cause: string } {
  const lists = [...text.matchAll(/^#aside (?:add|flush) set \S+ \S+ (\w+)_v[46]\b/gm)].map(([, list = '']) => list);
  return { lists: [...new Set(lists)], cause: /^#aside: (.*)/m.exec(text)?.[1] ?? '' };
}
