import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { readAlertState } from '../alerts/alert-state.js';
import type { Labels } from '../alerts/labels.js';
import { MIB, readFile } from '../base/system/files.js';
import { type PathField, pathField } from '../base/system/path-field.js';
import type { Home } from '../state/damage.js';
import { STATE_FILE } from '../state/state-file.js';
import { resolveChannel, resolveChannels } from './channels.js';
import {
  type Config,
  type ConfigFlags,
  homeAt,
  METRICS_FILE,
  resolveConfig,
  SYSTEM_CONFIG,
  userStateDir,
} from './load.js';
import { settingsSchema } from './schema.js';
import { salvageYaml } from './yaml.js';

type Entry = Record<string, unknown>;

const SYSTEM_STATE = '/var/lib/crawlgate';

/** Where the state is, even if the configuration is refused: as far as the flags and the file still say. */
export function findHome(flags: ConfigFlags): Home {
  const { file, keys, path } = readLeniently(flags);
  const pathOf = (value: unknown): string | undefined => path.safeParse(value).data;
  const usual = file === SYSTEM_CONFIG ? SYSTEM_STATE : userStateDir();
  // The mistyped key may be stateDir itself.
  const candidates = [...Object.values(keys).flatMap((value) => pathOf(value) ?? []), usual, userStateDir()];
  const inUse = candidates.find((dir) => existsSync(join(dir, STATE_FILE)));
  const stateDir = flags.stateDir ?? pathOf(keys.stateDir) ?? inUse ?? usual;
  return homeAt(resolve(stateDir), file, flags);
}

/** As much of a refused configuration as it takes to say so: the channels that are valid, and the metrics. */
export async function salvageConfig(flags: ConfigFlags): Promise<Config> {
  const { file, keys, path } = readLeniently(flags);
  const home = findHome(flags);
  const valid = ['log', 'proxy', 'caFile', 'metrics']
    .filter((key) => settingsSchema(path).safeParse({ [key]: keys[key] }).success)
    .map((key) => [key, keys[key]]);
  const config = await resolveConfig(Object.fromEntries(valid), file, { stateDir: home.stateDir });
  const { channels: known, metricsDir } = readAlertState(home.stateDir);
  // The mistyped key may be alerts itself.
  const entries = [keys.alerts ?? Object.values(keys)].flat(2).flatMap((entry) => usable(entry, path, known));
  return {
    ...config,
    ...home,
    digest: undefined,
    blank: false,
    salvaged: true,
    channels: resolveChannels(entries, path, known),
    metricsFile: metricsDir ? join(metricsDir, METRICS_FILE) : config.metricsFile,
  };
}

function readLeniently(flags: ConfigFlags): { file: string; keys: Entry; path: PathField } {
  const file = resolve(flags.config ?? SYSTEM_CONFIG);
  return { file, keys: orNothing(() => salvageYaml(readFile(file, MIB))) ?? {}, path: pathField(dirname(file)) };
}

/** The entry if it is a valid channel, or else the entry less one key, if that is a channel that has been in use. */
function usable(value: unknown, path: PathField, known: Labels): Entry[] {
  const entry: Entry = Object(value);
  const identityOf = (candidate: Entry): string | undefined =>
    orNothing(() => resolveChannel(candidate, [], path).identity);
  if (identityOf(entry)) return [entry];
  return Object.keys(entry)
    .map((key) => Object.fromEntries(Object.entries(entry).filter(([other]) => other !== key)))
    .filter((candidate) => Object.values(known).includes(identityOf(candidate) ?? ''))
    .slice(0, 1);
}

function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
