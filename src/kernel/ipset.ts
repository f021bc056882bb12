import { readIfPresent } from '../base/system/files.js';
import { run } from '../base/system/run.js';
import type { LiveReading, NamedSet, SetChange } from './sets.js';

const SCRATCH = '_t';
/** The kernel allows 31 characters, and a list's name gets `_v4` and the scratch suffix. */
export const MAX_LIST_NAME = 31 - '_v4'.length - SCRATCH.length;

function typeOf({ family }: NamedSet): string {
  return `hash:net family ${family === 'ipv4' ? 'inet' : 'inet6'}`;
}

/** `maxelem` is a ceiling that costs no memory. It never varies, because `create -exist` fails when it differs. */
export function create(set: NamedSet, name = set.name): string {
  return `create ${name} ${typeOf(set)} maxelem 1048576 -exist`;
}

/** Fills a scratch set for each, then swaps them all in. A failure while filling leaves every live set as it was. */
export function fillAndSwap(sets: readonly NamedSet[]): string[] {
  const filled = sets.filter(({ prefixes }) => prefixes);
  return [
    ...filled.flatMap((set) => [
      create(set, set.name + SCRATCH),
      `flush ${set.name}${SCRATCH}`,
      ...(set.prefixes ?? []).map((prefix) => `add ${set.name}${SCRATCH} ${prefix}`),
    ]),
    ...filled.map(({ name }) => `swap ${name}${SCRATCH} ${name}`),
    ...filled.map(({ name }) => `destroy ${name}${SCRATCH}`),
  ];
}

function restore(commands: readonly string[]): Promise<string> {
  return run('ipset', ['restore'], { input: `${commands.join('\n')}\n` });
}

async function setNames(): Promise<string[]> {
  return (await run('ipset', ['list', '-name'])).split('\n');
}

/** For each set that exists, how many rules and other sets use it. */
export async function readReferences(): Promise<Map<string, number>> {
  const headers = (await run('ipset', ['list', '-terse'])).matchAll(/^Name: (.*)$[\s\S]*?^References: (\d+)/gm);
  return new Map([...headers].map(([, name = '', count]) => [name, Number(count)]));
}

export async function readSets(sets: readonly NamedSet[]): Promise<LiveReading> {
  const names = await setNames();
  const existing = sets.filter(({ name }) => names.includes(name));
  const saved = existing.length > 0 ? (await restore(existing.map(({ name }) => `save ${name}`))).split('\n') : [];
  const after = (start: string): string[] =>
    saved.filter((line) => line.startsWith(start)).map((line) => line.slice(start.length));
  const entries = existing.map((set): [string, string[]] => {
    const [header = ''] = after(`create ${set.name} `);
    if (!header.startsWith(`${typeOf(set)} `)) {
      const has = header.split(' hashsize')[0];
      throw new Error(
        `the ipset ${set.name} exists with type ${has}, not ${typeOf(set)}; destroy it, or rename the list`,
      );
    }
    // Counters and comments do not change what an entry admits, but `nomatch` does.
    return [
      set.name,
      after(`add ${set.name} `).map((line) => line.replace(/ .*/, / nomatch\b/.test(line) ? ' nomatch' : '')),
    ];
  });
  return { sets: new Map(entries) };
}

export async function applyChanges(changes: readonly SetChange[]): Promise<void> {
  const names = await setNames();
  await restore([
    // A killed update can leave a scratch set behind, with the options of the set that it replaced.
    ...changes.filter(({ name }) => names.includes(name + SCRATCH)).map(({ name }) => `destroy ${name}${SCRATCH}`),
    ...changes.filter(({ found }) => !found).map((set) => create(set)),
    ...fillAndSwap(changes),
  ]);
}

/** Where iptables-persistent, RHEL and ufw keep the rules that they load at boot. */
const SAVED_RULES = [
  ...['rules.v4', 'rules.v6'].map((name) => `/etc/iptables/${name}`),
  ...['iptables', 'ip6tables'].map((name) => `/etc/sysconfig/${name}`),
  ...['before', 'before6', 'after', 'after6'].map((name) => `/etc/ufw/${name}.rules`),
];

/** Says which of these sets a rule uses: a saved one, or with `live` one in the kernel. */
export async function findUse(names: readonly string[], live: boolean): Promise<string | undefined> {
  const references = live ? await readReferences() : undefined;
  for (const name of names) {
    if (references?.get(name)) return `a rule uses the set ${name}`;
    const rule = new RegExp(`^[^#\\n]*-set ${name}\\s`, 'm');
    const file = live && SAVED_RULES.find((path) => rule.test(readIfPresent(path)?.toString() ?? ''));
    if (file) return `a rule in ${file} uses the set ${name}`;
  }
  return undefined;
}
