import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import manifest from '../../package.json' with { type: 'json' };
import type { Runtime } from './runtime.js';

interface Locked {
  version: string;
  license?: string;
  dev?: boolean;
}

interface CondaPackage {
  name: string;
  version: string;
  license: string;
  files: string[];
  extracted_package_dir: string;
}

/** Somebody else's work in the package. */
interface Part {
  name: string;
  version: string;
  license: string;
  licenseFiles: string[];
}

/** The names under which vulnerability databases know the parts of the runtime, as `vendor:product`. */
const CPE: Record<string, string> = {
  nodejs: 'nodejs:node.js',
  openssl: 'openssl:openssl',
  'c-ares': 'c-ares:c-ares',
  libnghttp2: 'nghttp2:nghttp2',
  libsqlite: 'sqlite:sqlite',
  libuv: 'libuv:libuv',
  libzlib: 'zlib:zlib',
  zstd: 'facebook:zstandard',
};

/** GCC's libraries come with the exception to their licence, but not the licence. Debian and RHEL have it here. */
const GPL_3 = ['/usr/share/common-licenses/GPL-3', '/usr/share/licenses/libgcc/COPYING3'];

const readJson = <T>(path: string): T => JSON.parse(readFileSync(path, 'utf8'));

function licenseFilesIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => /^(licen[sc]e|copying|notice)/i.test(name)).map((name) => join(folder, name));
}

function libraries(): Part[] {
  return Object.entries(readJson<{ packages: Record<string, Locked> }>('package-lock.json').packages)
    .filter(([path, { dev }]) => path && !dev)
    .map(([path, { version, license = 'see below' }]) => ({
      name: path.replace(/.*node_modules\//, ''),
      version,
      license,
      licenseFiles: licenseFilesIn(path),
    }));
}

/** An official build has OpenSSL inside it. conda-forge's has a part for each library that is copied with it. */
function runtimeParts({ folder, files, versions }: Runtime): Part[] {
  const records = join(folder, 'conda-meta');
  if (!existsSync(records)) {
    const licenseFiles = [folder, join(folder, 'share/doc/nodejs')].flatMap(licenseFilesIn);
    return [
      { name: 'nodejs', version: versions.node, license: 'MIT', licenseFiles },
      {
        name: 'openssl',
        version: versions.openssl?.replace(/\+.*/, '') ?? '',
        license: 'Apache-2.0',
        licenseFiles: [],
      },
    ];
  }
  return readdirSync(records)
    .filter((name) => name.endsWith('.json'))
    .map((name) => readJson<CondaPackage>(join(records, name)))
    .filter((record) => record.files.some((file) => files.includes(file)))
    .map(({ name, version, license, files: installed, extracted_package_dir: cache }) => ({
      name,
      version,
      license,
      licenseFiles: [
        ...licenseFilesIn(join(cache, 'info/licenses')),
        ...installed.filter((file) => file.startsWith('share/licenses/')).map((file) => join(folder, file)),
      ],
    }));
}

/** A CycloneDX list of the libraries that the program is built from, and of its runtime. */
export function sbom(runtime?: Runtime): string {
  // With --omit=dev, npm also leaves out every library that a development tool happens to use too.
  const bom = JSON.parse(execaSync('npm', ['sbom', '--sbom-format=cyclonedx', '--package-lock-only']).stdout);
  const root = Object.assign(bom.metadata.component, { name: manifest.name, type: 'application' })['bom-ref'];
  const shipped = new Set([root, ...libraries().map(({ name, version }) => `${name}@${version}`)]);
  bom.components = bom.components.filter((part: { 'bom-ref': string }) => shipped.has(part['bom-ref']));
  bom.dependencies = (bom.dependencies as { ref: string; dependsOn: string[] }[])
    .filter(({ ref }) => shipped.has(ref))
    .map(({ ref, dependsOn }) => ({ ref, dependsOn: dependsOn.filter((other) => shipped.has(other)) }));
  for (const { name, version, license } of runtime ? runtimeParts(runtime) : []) {
    bom.components.push({
      'bom-ref': `runtime:${name}@${version}`,
      type: name === 'nodejs' ? 'platform' : 'library',
      name,
      version,
      purl: `pkg:generic/${name}@${version}`,
      licenses: [{ expression: license }],
      cpe: CPE[name] && `cpe:2.3:a:${CPE[name]}:${version}:*:*:*:*:*:*:*`,
      ...(name === 'nodejs' && {
        properties: Object.entries(runtime?.versions ?? {})
          .filter(([, value]) => value)
          .map(([part, value]) => ({ name: `node:versions:${part}`, value })),
      }),
    });
  }
  // Download addresses describe the machine that built the package.
  return `${JSON.stringify(bom, (key, value) => (key === 'externalReferences' ? undefined : value), 2)}\n`;
}

/** The licence of each of those, in its authors' words. */
export function licences(runtime?: Runtime): string {
  const parts = runtime ? runtimeParts(runtime) : [];
  if (parts.some(({ name, licenseFiles }) => name === 'nodejs' && licenseFiles.length === 0)) {
    throw new Error(`The text of Node's licence is neither in ${runtime?.folder} nor in conda's cache of packages.`);
  }
  const gpl = parts.some(({ license }) => license.startsWith('GPL-3.0')) ? [gplText()] : [];
  return [...libraries(), ...parts]
    .flatMap(({ name, version, license, licenseFiles }) => [
      `== ${name} ${version} (${license})`,
      ...licenseFiles.map((path) => readFileSync(path, 'utf8').trim()),
    ])
    .concat(gpl)
    .join('\n\n');
}

function gplText(): string {
  const path = GPL_3.find((place) => existsSync(place));
  if (!path) throw new Error(`The text of the GPL, which GCC's libraries need, is not at ${GPL_3.join(' or ')}.`);
  return `== GPL-3.0\n\n${readFileSync(path, 'utf8').trimEnd()}`;
}
