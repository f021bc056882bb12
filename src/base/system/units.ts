import { run } from './run.js';

/** What `systemctl show` says of a unit. A property that it lacks is empty. */
export type Unit = Record<(typeof PROPERTIES)[number], string>;

const PROPERTIES = [
  'ActiveState',
  'UnitFileState',
  'ExecStart',
  'ProtectSystem',
  'StateDirectory',
  'ReadWritePaths',
] as const;

/** Each unit, in the order of the names. On a host without systemd, every property is empty. */
export async function readUnits(names: readonly string[]): Promise<Unit[]> {
  const ask = (): Promise<string> => run('systemctl', ['show', `--property=${PROPERTIES}`, ...names]).catch(() => '');
  const blocks = names.length > 0 ? (await ask()).split('\n\n') : [];
  return names.map((_, at) => {
    const valueFor = (key: string): string => new RegExp(`^${key}=(.*)`, 'm').exec(blocks[at] ?? '')?.[1] ?? '';
    return Object.fromEntries(PROPERTIES.map((key) => [key, valueFor(key)])) as Unit;
  });
}

export async function readUnit(name: string): Promise<Unit> {
  return (await readUnits([name]))[0] as Unit;
}

export function isRunning({ ActiveState }: Unit): boolean {
  return ActiveState === 'active' || ActiveState === 'reloading';
}

export function isEnabled({ UnitFileState }: Unit): boolean {
  return UnitFileState === 'enabled';
}
