// Every release of nft from 0.9.8 must do these commands alike. That rules out `list sets`, whose elements some
// releases omit, and several `list set` in one call, of which some find only the last.
import { messageOf } from '../base/errors.js';
import { BITS, type Family } from '../base/ip/address.js';
import { run } from '../base/system/run.js';
import { BadNameError, type LiveReading, type NamedSet, type SetChange, TooLongError } from './sets.js';

/** Linux allows 128 KiB in one argument. */
const MAX_ARGUMENT = 120_000;

/**
 * Newer releases sort the whole set again for each element that they delete. Past this product of deletions and set
 * size that takes over 15 s, and soon never ends, so the transaction empties the set and fills it instead.
 */
const MAX_DELETION_WORK = 5_000_000;
const UPDATE_SECONDS = 60;

/** Some releases fetch every element even for a terse listing. With a set this long, it would double the time. */
const LONG_SET = 10_000;

/** Whether a table held other sets than ours at the last reading. One call reads a table whole that does not. */
const shared = new Map<string, boolean>();

export function setOptions(family: Family): string {
  return `{ type ${family}_addr; flags interval; }`;
}

/** The body of each set and map in what `nft list` prints, by name, and without the text of comments. */
function parseSets(listing: string): Map<string, string> {
  const blocks = listing.replace(/"[^"\n]*"/g, '').matchAll(/^\t(?:set|map|meter) (\S+) \{$(.*?)^\t\}$/gms);
  return new Map([...blocks].map(([, name = '', body = '']) => [name, body]));
}

/** Undefined if there is no such table. A terse listing has no elements. */
async function listTable(table: string, { terse }: { terse: boolean }): Promise<Map<string, string> | undefined> {
  try {
    return parseSets(await run('nft', [...(terse ? ['--terse'] : []), `list table ${table}`]));
  } catch (error) {
    if (messageOf(error).includes('Error: No such file or directory')) return undefined;
    if (!messageOf(error).includes('syntax error')) throw error;
    throw new BadNameError(`nft cannot read "${table}" as a table, since that name is one of its keywords`);
  }
}

/** An element is the first word after a brace or a comma. A counter or a comment may follow it. */
function parseElements(body: string, family: Family): string[] {
  const elements = body.split('elements = ')[1]?.matchAll(/[{,]\s+([^\s,]+)/g) ?? [];
  return Array.from(elements, ([, element = '']) => (/[/-]/.test(element) ? element : `${element}/${BITS[family]}`));
}

/** Reads the entries of our own sets. Another set in the table, which could be huge, is read once at most. */
export async function readSets(table: string, sets: readonly NamedSet[]): Promise<LiveReading> {
  const terse = shared.get(table) ?? sets.every(({ prefixes = [] }) => prefixes.length < LONG_SET);
  let bodies = await listTable(table, { terse });
  const existing = sets.filter(({ name }) => bodies?.has(name));
  shared.set(table, existing.length < (bodies?.size ?? 0));
  if (!bodies) {
    const alsoLost = `The whole table ${table} was gone. The sets are back, but your rules are not: reload your ruleset.`;
    return { sets: new Map(), alsoLost };
  }
  if (terse && existing.length > 0) {
    const commands = shared.get(table)
      ? existing.map(({ name }) => `list set ${table} ${name}`)
      : [`list table ${table}`];
    bodies = parseSets((await Promise.all(commands.map((command) => run('nft', [command])))).join('\n'));
  }
  return { sets: new Map(existing.map(({ name, family }) => [name, parseElements(bodies?.get(name) ?? '', family)])) };
}

/**
 * Runs commands as one transaction, with no temporary file. A script too long for an argument goes through a shell,
 * because nft reads a pipe but not the socket that Node gives a child. The shell drops a script that was cut short.
 */
function runScript(script: string): Promise<string> {
  if (script.length <= MAX_ARGUMENT) return run('nft', [script], { timeoutSeconds: UPDATE_SECONDS });
  const pipe = `script=$(cat) && [ \${#script} = ${script.length} ] && printf '%s\\n' "$script" | nft --file -`;
  return run('sh', ['-c', pipe], { input: script, timeoutSeconds: UPDATE_SECONDS }).catch((error) => {
    throw new Error(messageOf(error).replace(/^sh /, 'nft '));
  });
}

/** With `declared`, new elements arrive in a declaration of their set, and not by `add element`. */
function updateScript(table: string, changes: readonly SetChange[], { declared = false } = {}): string {
  const without = (from: readonly string[], skipped: ReadonlySet<string>): string[] =>
    from.filter((element) => !skipped.has(element));
  const commands = changes.flatMap(({ name, family, prefixes = [], found }) => {
    const set = `${table} ${name}`;
    const removed = without(found ?? [], new Set(prefixes));
    const refill = removed.length * (found?.length ?? 0) > MAX_DELETION_WORK;
    const added = (refill ? prefixes : without(prefixes, new Set(found))).join(', ');
    const declaration = `add set ${set} ${setOptions(family)}`;
    const removal = refill ? `flush set ${set}` : `delete element ${set} { ${removed.join(', ')} }`;
    const addition = declared
      ? `${declaration.slice(0, -1)}elements = { ${added} } }`
      : `add element ${set} { ${added} }`;
    return [
      ...(found ? [] : [`add table ${table}`, declaration]),
      ...(removed.length > 0 ? [removal] : []),
      ...(added ? [addition] : []),
    ];
  });
  return commands.join('\n');
}

/** One transaction, touching only the elements that differ: older kernels miss lookups of one removed and added again. */
export async function applyChanges(table: string, changes: readonly SetChange[]): Promise<void> {
  try {
    await runScript(updateScript(table, changes)).catch((error) => {
      // Old releases refuse to add an element that overlaps one deleted in the same transaction, except in a
      // declaration. That is the second choice, because a declaration can clash with the operator's own.
      if (!messageOf(error).includes('interval overlaps with an existing one')) throw error;
      return runScript(updateScript(table, changes, { declared: true }));
    });
  } catch (error) {
    if (!messageOf(error).includes('Message too long')) throw error;
    throw new TooLongError(
      'nft failed: Message too long. In a container the kernel caps a transaction at about 2,000 elements, and ' +
        'crawlgate never splits one. Raise net.core.wmem_default on the host, or export fewer lists',
    );
  }
}

/** Has nft and the kernel check an update without making it, and throws if either would refuse. */
export async function tryNft(table: string): Promise<void> {
  const trial = { name: 'crawlgate_trial', family: 'ipv4', prefixes: ['192.0.2.0/24'], found: undefined } as const;
  await run('nft', ['--check', updateScript(table, [trial])]);
}
