import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { later, tempDir } from './cleanup.js';
import { debianRoot } from './debian.js';
import { local, until } from './host.js';
import { ROOT } from './machine.js';

/** For `needs(...)`. */
export const CONTAINER = ['root', 'systemd-nspawn', 'debootstrap', 'dpkg-deb', 'rpmbuild', 'flock'];

export async function buildPackages() {
  const dir = tempDir();
  await execa('npx', ['tsx', 'scripts/package.ts', dir], { cwd: ROOT });
  const find = (ending: string) =>
    join(
      dir,
      readdirSync(dir).find((name) => name.endsWith(ending)),
    );
  return { deb: find('.deb'), rpm: find('.rpm') };
}

/**
 * Debian under real systemd, with this Node, loopback and no route out, booted. The packages are at /root/crawlgate.deb
 * and .rpm, not yet installed. Paths under `root` can be read and written from outside.
 */
export async function container() {
  const root = join(tempDir(), 'root');
  const [base, { deb, rpm }] = await Promise.all([debianRoot('bookworm'), buildPackages()]);
  await execa('cp', ['-a', base, root]);
  symlinkSync('/opt/node/bin/node', join(root, 'usr/local/bin/node'));
  renameSync(deb, join(root, 'root/crawlgate.deb'));
  renameSync(rpm, join(root, 'root/crawlgate.rpm'));

  let nspawn: ReturnType<typeof local.start>;
  let init = '';
  const exec = (script: string, reject = false) =>
    execa('nsenter', ['-t', init, '-a', 'sh', '-ec', script], {
      all: true,
      reject,
      extendEnv: false,
      env: { PATH: '/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' },
    });

  async function boot() {
    nspawn = local.start([
      'systemd-nspawn',
      '-D',
      root,
      '--register=no',
      '--keep-unit',
      '--private-network',
      `--bind-ro=${join(process.execPath, '../..')}:/opt/node`,
      '--console=passive',
      '-b',
    ]);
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
    await until(async () => /running|degraded/.test((await exec('systemctl is-system-running')).stdout), 120);
  }

  async function powerOff() {
    await exec('systemctl poweroff');
    await nspawn.child;
  }

  await boot();
  later(() => nspawn.child.exitCode === null && powerOff());
  return {
    root,
    /** Runs a shell script inside; a failure is in the result. */
    exec: (script: string) => exec(script),
    /** Runs a shell script inside that must succeed, and gives its output. */
    sh: async (script: string) => (await exec(script, true)).stdout,
    write(path: string, content: string) {
      mkdirSync(join(root, path, '..'), { recursive: true });
      writeFileSync(join(root, path), content);
    },
    /** `whileOff` may change files under `root`. */
    async reboot(whileOff = () => {}) {
      await powerOff();
      whileOff();
      await boot();
    },
  };
}
