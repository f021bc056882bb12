import { existsSync, type Stats, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileError } from '../../base/errors.js';
import { secretFiles } from '../../config/check.js';
import type { Config } from '../../config/load.js';
import { verifyState } from '../../state/verify.js';
import { sudoOf } from '../../sync/rules/targets.js';
import { examine, type Finding, ok, type Report } from './finding.js';

function stat(path: string): Stats {
  try {
    return statSync(path);
  } catch (error) {
    throw fileError('read', path, error);
  }
}

export async function checkFiles(config: Config): Promise<Finding[]> {
  const { file, stateDir, adminCommand } = config;
  const sudo = sudoOf(config);
  const findings = await Promise.all([
    examine('configuration', 'Correct the file.', (): Report => {
      if (!file) return { status: 'note', message: 'there is no file, so the built-in defaults apply' };
      if (stat(file).mode & 0o002)
        return { status: 'problem', message: `anyone may change ${file}`, fix: `${sudo}chmod o-w ${file}` };
      return ok(`${file} is valid`);
    }),
    examine('state', `${adminCommand} recover`, (): Report => {
      const { head, faults } = verifyState(config);
      if (faults.length > 0) throw new Error(faults.join('; '));
      return head
        ? ok(`${stateDir} is whole`)
        : { status: 'note', message: 'there is no snapshot yet', fix: `${adminCommand} sync` };
    }),
    examine('permissions', 'Correct the path.', () => checkFolders(config, sudo)),
    ...[...new Set(secretFiles(config).map(({ path }) => path))].map((path) =>
      examine(
        'secret',
        'Create the file, or correct its path.',
        (): Report =>
          stat(path).mode & 0o004
            ? { status: 'problem', message: `anyone may read ${path}`, fix: `${sudo}chmod 600 ${path}` }
            : ok(`${path} is private`),
      ),
    ),
  ]);
  return findings.flat();
}

/** The state folder's owner is the one who runs the passes, whoever runs doctor. */
function checkFolders({ stateDir, targets }: Config, sudo: string): Report[] {
  const nearest = (path: string): string => (existsSync(path) ? path : nearest(dirname(path)));
  const { uid = 0, gid = 0 } = existsSync(stateDir)
    ? stat(stateDir)
    : { uid: process.getuid?.(), gid: process.getgid?.() };
  const inside = existsSync(join(stateDir, 'files')) ? [join(stateDir, 'files')] : [];
  const folders = new Set([stateDir, ...inside, ...targets.map(({ dir }) => dir)].map(nearest));
  const faults = [...folders].flatMap((path): Report[] => {
    const folder = stat(path);
    if (!folder.isDirectory()) return [{ status: 'failed', message: `${path} is not a folder`, fix: 'Move it away.' }];
    const bit = folder.uid === uid ? 0o200 : folder.gid === gid ? 0o020 : 0o002;
    if (uid !== 0 && !(folder.mode & bit)) {
      return [
        {
          status: 'failed',
          message: `user ${uid}, who runs the passes, cannot write ${path}`,
          fix: `${sudo}chown ${uid} ${path} && ${sudo}chmod u+w ${path}`,
        },
      ];
    }
    // A sticky folder, such as /tmp, lets nobody replace another's files.
    return (folder.mode & 0o1002) === 0o002
      ? [{ status: 'problem', message: `anyone may change ${path}`, fix: `${sudo}chmod o-w ${path}` }]
      : [];
  });
  return faults.length > 0 ? faults : [ok(`the state and export folders are open to user ${uid}, and not to everyone`)];
}
