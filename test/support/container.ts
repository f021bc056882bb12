import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { inject, onTestFailed } from 'vitest';
import { later, tempDir } from './cleanup.js';
import { debianWith, type Release } from './debian.js';
import { SAMPLE, writeFeeds } from './feeds.js';
import { local, until } from './host.js';

/**
 * Debian under real systemd, booted, with no Node and no route out. /packages holds what test/systemd/setup.ts built,
 * not yet installed. Paths under `root` can be read and written from outside.
 */
export async function container(release: Release = 'bookworm', packages = '') {
  const root = join(tempDir(), 'root');
  await execa('cp', ['-a', await debianWith(release, packages), root]);

  let nspawn: ReturnType<typeof local.start>;
  let init = '';
  const exec = (script: string, reject = false) =>
    execa('nsenter', ['-t', init, '-a', 'sh', '-ec', script], {
      all: true,
      reject,
      stdin: 'ignore',
      extendEnv: false,
      env: { PATH: '/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' },
    });
  /** Runs a shell script inside that must succeed, and gives its output. */
  const sh = async (script: string) => (await exec(script, true)).stdout;

  async function boot() {
    const flags = ['--register=no', '--keep-unit', '--private-network', '--console=passive'];
    nspawn = local.start(['systemd-nspawn', '-D', root, ...flags, `--bind-ro=${inject('packages')}:/packages`, '-b'], {
      // systemd 257 does not boot on the first version of cgroups.
      env: { SYSTEMD_NSPAWN_UNIFIED_HIERARCHY: '1' },
    });
    const { pid } = nspawn.child;
    init = await until(() => {
      const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim().split(' ');
      return children.find(
        (child) =>
          existsSync(`/proc/${child}/root/run/systemd/private`) &&
          readFileSync(`/proc/${child}/comm`, 'utf8') === 'systemd\n',
      );
    }, 60).catch((error) => {
      throw new Error(`${error.message}\n${nspawn.output()}`);
    });
    await until(async () => /running|degraded/.test((await exec('systemctl is-system-running --wait')).stdout), 120);
  }

  async function powerOff() {
    await exec('systemctl poweroff');
    await nspawn.child;
  }

  await boot();
  let journal = '';
  onTestFailed(() => void process.stderr.write(`The end of the journal:\n${journal}\n`));
  later(async () => {
    if (nspawn.child.exitCode !== null) return;
    journal = (await exec('journalctl -b -n 30 -o cat')).stdout;
    await powerOff();
  });
  return {
    root,
    /** Runs a shell script inside; a failure is in the result. */
    exec: (script: string) => exec(script),
    sh,
    /** A property of a unit. */
    show: (unit: string, property: string) => sh(`systemctl show ${unit} -P ${property}`),
    /** The exposure that systemd gives a unit, from 0 to 10. */
    rating: async (unit: string) =>
      Number(/exposure level for \S+ ([\d.]+)/.exec(await sh(`systemd-analyze security ${unit}`))[1]),
    write(path: string, content: string) {
      mkdirSync(join(root, path, '..'), { recursive: true });
      writeFileSync(join(root, path), content);
    },
    /** Puts the five files in /srv/feed, with these prefixes added to the common crawlers'. */
    publish(...added: string[]) {
      writeFeeds(join(root, 'srv/feed'), { ...SAMPLE, 'common-crawlers': [...SAMPLE['common-crawlers'], ...added] });
    },
    /** `whileOff` may change files under `root`. */
    async reboot(whileOff = () => {}) {
      await powerOff();
      whileOff();
      await boot();
    },
  };
}

export type Container = Awaited<ReturnType<typeof container>>;
