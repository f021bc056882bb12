import { basename, dirname, join, resolve } from 'node:path';
import { execaSync } from 'execa';

/** A Node installation that can be copied to another host. */
export interface Runtime {
  folder: string;
  /** `process.versions`, which names the libraries built into it. */
  versions: Record<string, string> & { node: string };
  arch: { node: string; deb: string; rpm: string };
  /** Paths inside the folder: the program, and the libraries that it finds through `../lib`. */
  files: string[];
  /** The names of the libraries that it takes from the host. */
  hostLibraries: string[];
}

const ARCHITECTURES = [
  { node: 'x64', deb: 'amd64', rpm: 'x86_64' },
  { node: 'arm64', deb: 'arm64', rpm: 'aarch64' },
  { node: 'ppc64', deb: 'ppc64el', rpm: 'ppc64le' },
  { node: 's390x', deb: 's390x', rpm: 's390x' },
];

/** The C and C++ libraries, which every host has. */
const ON_EVERY_HOST = /^(libc|libm|libdl|librt|libpthread|libstdc\+\+|libgcc_s)\.so/;

export function readRuntime(folder: string): Runtime {
  const node = join(folder, 'bin/node');
  const about = execaSync(node, ['-p', 'JSON.stringify([process.arch, process.versions])'], { reject: false });
  if (about.failed) throw new Error(`${node} does not run. --node takes the folder that holds bin/node.`);
  const [name, versions] = JSON.parse(about.stdout);
  const arch = ARCHITECTURES.find((known) => known.node === name);
  if (!arch) throw new Error(`${node} is built for ${name}, for which there is no package.`);
  if (versions.node.localeCompare('20.19', 'en', { numeric: true }) < 0)
    throw new Error(`${node} is Node ${versions.node}; crawlgate needs 20.19 or later.`);

  const listing = execaSync('ldd', [node], { env: { LD_LIBRARY_PATH: '' } }).stdout;
  const libraries = [...listing.matchAll(/ => (.+) \(0x/g)].map(([, path = '']) => resolve(path));
  const own = libraries.filter((path) => dirname(path) === join(folder, 'lib') && folder !== '/usr');
  const hostLibraries = libraries.filter((path) => !own.includes(path)).map((path) => basename(path));
  const foreign = hostLibraries.find((library) => !ON_EVERY_HOST.test(library));
  if (foreign) {
    throw new Error(
      `${node} needs this system's ${foreign}, so it would not run elsewhere. ` +
        'Name an official build or one from conda-forge with --node FOLDER, or pass --no-node.',
    );
  }
  return { folder, versions, arch, files: ['bin/node', ...own.map((path) => `lib/${basename(path)}`)], hostLibraries };
}
