import { tempDir } from '../../test/support/cleanup.js';
import type { Host } from '../../test/support/host.js';
import { CACHE, ROOT } from '../../test/support/machine.js';
import { execute } from './harness.js';

const RUNTIME = `${CACHE}/node24`;
export const PACKED_NODE = `${RUNTIME}/bin/node`;

/** Builds and unpacks the .tar.gz. Gives its launcher, which starts the program on the package's own Node. */
export function packagedProgram(runtime = RUNTIME): string {
  const dir = tempDir();
  execute(['npx', 'tsx', 'scripts/package.ts', dir, '--node', runtime, '--format', 'tar'], { cwd: ROOT });
  execute(['sh', '-c', 'tar -xzf *.tar.gz --strip-components=1 && sync'], { cwd: dir });
  return `${dir}/bin/crawlgate`;
}

/** The same host, on which the built program starts through a package's launcher, with its Node and its flags. */
export function withPackage(host: Host, launcher: string): Host {
  return { ...host, start: ([_node, _program, ...args], options) => host.start([launcher, ...args], options) };
}
