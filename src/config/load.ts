import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { ChannelEntry } from '../alerts/channel.js';
import { readLabels } from '../alerts/labels.js';
import { sha256 } from '../base/digest.js';
import { messageOf, UsageError } from '../base/errors.js';
import type { Network } from '../base/net/network.js';
import { shown } from '../base/net/url.js';
import { MIB, readFile, readIfPresent } from '../base/system/files.js';
import { pathField } from '../base/system/path-field.js';
import { shellWord } from '../base/text.js';
import { type Agent, agentsOf } from '../catalogue/agents.js';
import { catalogueWith } from '../catalogue/catalogue.js';
import type { Target } from '../exporters/target.js';
import { isSecureUrl, SECURE_URL } from '../sources/schema.js';
import type { Source } from '../sources/source.js';
import type { Home } from '../state/damage.js';
import { resolveChannels } from './channels.js';
import { parseAt, problem } from './problem.js';
import { resolveProxies, type TrustedProxies } from './proxies.js';
import { type Settings, settingsSchema } from './schema.js';
import { resolveLists, resolveSources } from './sources.js';
import { DEFAULT_EXPORTERS, resolveTargets } from './targets.js';
import { parseYaml } from './yaml.js';

export const SYSTEM_CONFIG = '/etc/crawlgate/config.yaml';
/** The state folder of a user with no home. Commands that only read find no state there. */
export const NO_STATE = '/nonexistent/crawlgate';
export const METRICS_FILE = 'crawlgate.prom';

export const BLANK = 'the file is empty; for the built-in defaults, write {}';

/** The command line's flags, which win over the file. */
export interface ConfigFlags {
  config?: string | undefined;
  stateDir?: string | undefined;
  from?: string | undefined;
}

/** The configuration with every default filled in and every name resolved. */
export interface Config extends Home {
  file: string | undefined;
  /** The SHA-256 of the file as it was read. */
  digest: string | undefined;
  /** The file holds nothing, not even a comment. */
  blank: boolean;
  /** The file was refused. This is only what it takes to say so, and its sources and targets mean nothing. */
  salvaged?: true;
  /** A mirror's URL, or a folder. */
  from: URL | string | undefined;
  /** Public keys, one of which must have signed what `from` serves. */
  fromKeyFiles: readonly string[];
  schedule: string;
  /** The file sets it. */
  hasOwnSchedule: boolean;
  /** How long the lists count as current after they were last read. */
  validForHours: number;
  log: Settings['log'];
  network: Network;
  download: Settings['download'];
  metricsFile: string | undefined;
  /** The sources that are on and have ranges. */
  sources: readonly Source[];
  /** Every source, on or off, built in or not. One with no ranges is only here. */
  catalogue: readonly Source[];
  /** Who a request may claim to be. */
  agents: readonly Agent[];
  /** Each list's sources. */
  lists: ReadonlyMap<string, readonly string[]>;
  trustedProxies: TrustedProxies;
  targets: readonly Target[];
  channels: readonly ChannelEntry[];
}

/** The configuration file cannot be read or used. */
export class RefusedConfig extends UsageError {}

/** `candidate` is a file to read as if it stood in the configuration's place. */
export async function loadConfig(flags: ConfigFlags, candidate?: string): Promise<Config> {
  const from = flags.from === undefined ? undefined : parseFrom(flags.from, '.', '--from');
  let file: string | undefined;
  try {
    const bytes = candidate === undefined ? readConfig(flags) : readFile(candidate, MIB);
    if (bytes) file = resolve(flags.config ?? SYSTEM_CONFIG);
    const config = await resolveConfig(bytes ? parseYaml(bytes) : {}, file, flags);
    const blank = bytes?.toString().trim() === '';
    // A full disk leaves such a file. The defaults would silently stop updating the firewall.
    const standsAlone = flags.stateDir === undefined && flags.from === undefined && file !== '/dev/null';
    if (blank && standsAlone) throw new UsageError(BLANK);
    if (config.fromKeyFiles.length > 0 && !from && !config.from) throw problem(['fromKeyFile'], 'expected "from" too');
    return { ...config, from: from ?? config.from, digest: bytes && sha256(bytes), blank };
  } catch (error) {
    throw new RefusedConfig(file ? messageOf(error).replace(/^/gm, () => `${candidate ?? file}: `) : messageOf(error));
  }
}

/** Whether the file is no longer the one that this configuration was read from. */
export function isOutdated({ file, digest }: Config): boolean {
  try {
    return file !== undefined && sha256(readFile(file, MIB)) !== digest;
  } catch {
    return true;
  }
}

export function homeAt(stateDir: string, file: string | undefined, flags: ConfigFlags): Home {
  const command = commandFor(flags);
  return { stateDir, command, adminCommand: needsSudo(file, stateDir) ? `sudo ${command}` : command };
}

function readConfig({ config, stateDir }: ConfigFlags): Buffer | undefined {
  if (config !== undefined) return readFile(config, MIB);
  // Whoever names a state folder of their own must not reach the gateway's firewall by accident.
  return stateDir === undefined ? readIfPresent(SYSTEM_CONFIG, MIB) : undefined;
}

export async function resolveConfig(
  input: unknown,
  file: string | undefined,
  flags: ConfigFlags,
): Promise<Omit<Config, 'digest' | 'blank'>> {
  const base = file ? dirname(file) : '.';
  const path = pathField(base);
  const settings = parseAt([], settingsSchema(path), input);
  const { schedule, proxy, caFile, download, metrics } = settings;
  if (schedule !== undefined && !(await import('node-cron')).validate(schedule)) {
    throw problem(['schedule'], 'expected a cron expression such as "17 */4 * * *"');
  }
  const stateDir = resolve(flags.stateDir ?? settings.stateDir ?? userStateDir());
  const { sources, rangeless } = await resolveSources(settings.sources, settings.trustedProxies);
  const catalogue = catalogueWith([...sources, ...rangeless]);
  const lists = resolveLists(settings.lists, sources);
  const labels = readLabels(stateDir);
  return {
    file,
    ...homeAt(stateDir, file, flags),
    from: settings.from === undefined ? undefined : parseFrom(settings.from, base, 'from'),
    fromKeyFiles: [settings.fromKeyFile ?? []].flat(),
    validForHours: settings.validForHours,
    log: settings.log,
    schedule: schedule ?? '17 */4 * * *',
    hasOwnSchedule: schedule !== undefined,
    network: { proxy, caFile },
    download,
    metricsFile: metrics && join(metrics.dir ?? join(stateDir, 'out', 'metrics'), METRICS_FILE),
    sources,
    catalogue,
    agents: agentsOf(catalogue),
    lists,
    trustedProxies: resolveProxies(settings.trustedProxies, sources),
    targets: await resolveTargets(settings.exporters ?? DEFAULT_EXPORTERS, {
      path,
      stateDir,
      lists,
      labels: labels.targets,
      bootDir: file && join(base, 'boot'),
    }),
    channels: resolveChannels(settings.alerts, path, labels.channels),
  };
}

export function userStateDir(): string {
  try {
    return join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'crawlgate');
  } catch {
    return NO_STATE;
  }
}

function parseFrom(text: string, base: string, key: string): URL | string {
  if (!text.includes('://')) return parseAt([key], pathField(base), text);
  if (!isSecureUrl(text)) throw new UsageError(`${key}: ${SECURE_URL}, or a folder`);
  return new URL(text);
}

function commandFor({ config, stateDir, from }: ConfigFlags): string {
  const isSystem = config === SYSTEM_CONFIG && stateDir === undefined;
  const url = from?.includes('://') ? URL.parse(from) : null;
  const flags = Object.entries({
    '--config': config && !isSystem && resolve(config),
    '--state-dir': stateDir && resolve(stateDir),
    '--from': url ? shown(url) : from && resolve(from),
  });
  return ['crawlgate', ...flags.flatMap(([name, value]) => (value ? [name, shellWord(value)] : []))].join(' ');
}

const FIRST_PERSON_UID = 1000;

/** Whoever reads a message is a person, and cannot write a state folder that belongs to root or to a service. */
function needsSudo(file: string | undefined, stateDir: string): boolean {
  const owner = existsSync(stateDir) ? statSync(stateDir).uid : (process.getuid?.() ?? FIRST_PERSON_UID);
  return file === SYSTEM_CONFIG || (owner < FIRST_PERSON_UID && existsSync('/usr/bin/sudo'));
}
