import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { ChannelEntry } from '../alerts/channel.js';
import { messageOf, UsageError } from '../errors.js';
import type { Target } from '../exporters/target.js';
import type { Network } from '../net/network.js';
import type { Source } from '../sources/catalogue.js';
import { MIB, readFile, readIfPresent } from '../system/files.js';
import { pathField } from '../system/path-field.js';
import { resolveChannels } from './channels.js';
import { parseAt, problem } from './problem.js';
import { resolveProxies, type TrustedProxies } from './proxies.js';
import { isSecureUrl, SECURE_URL, type Settings, settingsSchema } from './schema.js';
import { resolveLists, resolveSources } from './sources.js';
import { DEFAULT_EXPORTERS, resolveTargets } from './targets.js';
import { parseYaml } from './yaml.js';

export const SYSTEM_CONFIG = '/etc/crawlgate/config.yaml';

/** The command line's say, which wins over the file's. */
export interface ConfigFlags {
  config?: string | undefined;
  stateDir?: string | undefined;
  from?: string | undefined;
}

/** The configuration with every default filled in and every name resolved. */
export interface Config {
  file: string | undefined;
  /** How to start a command that works on this same state, for messages that suggest one. */
  command: string;
  /** The same, for a command that changes something: with `sudo` where that takes root. */
  adminCommand: string;
  stateDir: string;
  /** A mirror's URL, or a folder. */
  from: URL | string | undefined;
  schedule: string;
  network: Network;
  download: Settings['download'];
  metricsFile: string | undefined;
  sources: readonly Source[];
  /** Each list's sources. */
  lists: ReadonlyMap<string, readonly string[]>;
  trustedProxies: TrustedProxies;
  targets: readonly Target[];
  channels: readonly ChannelEntry[];
}

export async function loadConfig(flags: ConfigFlags): Promise<Config> {
  let file: string | undefined;
  try {
    const from = flags.from === undefined ? undefined : parseFrom(flags.from, '.', '--from');
    const bytes = readConfig(flags);
    if (bytes) file = resolve(flags.config ?? SYSTEM_CONFIG);
    const config = await resolveConfig(bytes ? parseYaml(bytes) : {}, file, flags);
    return { ...config, from: from ?? config.from };
  } catch (error) {
    throw new UsageError(file ? messageOf(error).replace(/^/gm, () => `${file}: `) : messageOf(error));
  }
}

function readConfig({ config, stateDir }: ConfigFlags): Buffer | undefined {
  if (config !== undefined) return readFile(config, MIB);
  // Whoever names a state folder of their own must not reach the gateway's firewall by accident.
  return stateDir === undefined ? readIfPresent(SYSTEM_CONFIG, MIB) : undefined;
}

async function resolveConfig(input: unknown, file: string | undefined, flags: ConfigFlags): Promise<Config> {
  const base = file ? dirname(file) : '.';
  const path = pathField(base);
  const settings = parseAt([], settingsSchema(path), input);
  const { schedule, proxy, caFile, download, metrics } = settings;
  if (schedule !== undefined && !(await import('node-cron')).validate(schedule)) {
    throw problem(['schedule'], 'expected a cron expression such as "17 */4 * * *"');
  }
  const stateDir = resolve(flags.stateDir ?? settings.stateDir ?? userStateDir());
  const sources = resolveSources(settings.sources);
  const lists = resolveLists(settings.lists, sources);
  return {
    file,
    command: commandFor(flags),
    adminCommand: `${needsSudo(file, stateDir) ? 'sudo ' : ''}${commandFor(flags)}`,
    stateDir,
    from: settings.from === undefined ? undefined : parseFrom(settings.from, base, 'from'),
    schedule: schedule ?? '17 */4 * * *',
    network: { proxy, caFile },
    download,
    metricsFile: metrics && join(metrics.dir ?? join(stateDir, 'out', 'metrics'), 'crawlgate.prom'),
    sources,
    lists,
    trustedProxies: resolveProxies(settings.trustedProxies, sources),
    targets: await resolveTargets(settings.exporters ?? DEFAULT_EXPORTERS, { path, stateDir, lists }),
    channels: resolveChannels(settings.alerts, path),
  };
}

function userStateDir(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'crawlgate');
}

function parseFrom(text: string, base: string, key: string): URL | string {
  if (!text.includes('://')) return parseAt([key], pathField(base), text);
  if (!isSecureUrl(text)) throw new UsageError(`${key}: ${SECURE_URL}, or a folder`);
  return new URL(text);
}

function commandFor({ config, stateDir }: ConfigFlags): string {
  const flag = (name: string, path: string | undefined): string =>
    path === undefined ? '' : ` ${name} ${shellWord(resolve(path))}`;
  const isSystem = config === SYSTEM_CONFIG && stateDir === undefined;
  return isSystem ? 'crawlgate' : `crawlgate${flag('--config', config)}${flag('--state-dir', stateDir)}`;
}

const FIRST_PERSON_UID = 1000;

/** Whoever reads a message is a person, and cannot write a state folder that belongs to root or to a service. */
function needsSudo(file: string | undefined, stateDir: string): boolean {
  const owner = existsSync(stateDir) ? statSync(stateDir).uid : (process.getuid?.() ?? FIRST_PERSON_UID);
  return file === SYSTEM_CONFIG || (owner < FIRST_PERSON_UID && existsSync('/usr/bin/sudo'));
}

function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
