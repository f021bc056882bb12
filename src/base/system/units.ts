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

/** On a host without systemd, every property is empty. */
export async function readUnit(name: string): Promise<Unit> {
  const shown = await run('systemctl', ['show', `--property=${PROPERTIES}`, name]).catch(() => '');
  return Object.fromEntries(
    PROPERTIES.map((key) => [key, new RegExp(`^${key}=(.*)`, 'm').exec(shown)?.[1] ?? '']),
  ) as Unit;
}

export function isRunning({ ActiveState }: Unit): boolean {
  return ActiveState === 'active' || ActiveState === 'reloading';
}

export function isEnabled({ UnitFileState }: Unit): boolean {
  return UnitFileState === 'enabled';
}
