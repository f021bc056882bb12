import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { loadConfig } from '../../src/config/load.js';
import { tempDir } from './cleanup.js';
import { SAMPLE, writeFeeds } from './feeds.js';
import { type Host, local, until } from './host.js';

/** A folder with a configuration, a state folder and the sample feeds, which it reads unless `from` is set. */
export function gateway(settings: object = {}, host: Host = local) {
  const dir = tempDir();
  const [file, stateDir, feeds] = ['config.yaml', 'state', 'feeds'].map((name) => join(dir, name));
  const configure = (next: object) => writeFileSync(file, stringify({ stateDir: 'state', from: 'feeds', ...next }));
  const run = (...args: string[]) => host.crawlgate(['--config', file, ...args]);
  configure(settings);
  writeFeeds(feeds, SAMPLE);
  return {
    dir,
    file,
    stateDir,
    feeds,
    configure,
    publish: (changed: Parameters<typeof writeFeeds>[1], created?: string) => writeFeeds(feeds, changed, created),
    /** Runs the built program. */
    run,
    /** The same with `--json`; `data` is the parsed output. */
    async json(...args: string[]) {
      const result = await run(...args, '--json');
      return { ...result, data: JSON.parse(result.stdout || JSON.stringify({ error: result.stderr })) };
    },
    /** For calling the source directly. */
    config: () => loadConfig({ config: file }),
    /** An exported file's text, such as `json/ranges.json`. */
    out: (path: string) => readFileSync(join(stateDir, 'out', path), 'utf8'),
    /** The allowlist files, down to their inodes, so that a rewrite with the same bytes shows too. */
    exported: () => fingerprint(join(stateDir, 'out'), 'status.json'),
  };
}

/** Holds one of a gateway's locks, and gives the function that frees it. */
export async function holdLock({ stateDir }, name = 'state') {
  const lock = join(stateDir, 'locks', `${name}.lock`);
  const { child, output } = local.start(['flock', '--no-fork', lock, 'sh', '-c', 'echo held; exec sleep 600']);
  await until(() => output());
  return async () => {
    child.kill();
    await child;
  };
}

export function fingerprint(dir: string, except?: string) {
  const paths = readdirSync(dir, { recursive: true, encoding: 'utf8' }).filter(
    (path) => !except || !path.endsWith(except),
  );
  return Object.fromEntries(
    paths.flatMap((path) => {
      const stats = statSync(join(dir, path));
      return stats.isFile() ? [[path, `${stats.ino} ${stats.mtimeMs} ${readFileSync(join(dir, path), 'utf8')}`]] : [];
    }),
  );
}
