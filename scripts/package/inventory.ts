import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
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

/** An official build is one part. conda-forge's has a part for each library that is copied with it. */
function runtimeParts({ folder, files, versions }: Runtime): Part[] {
  const records = join(folder, 'conda-meta');
  if (!existsSync(records)) {
    const licenseFiles = [folder, join(folder, 'share/doc/nodejs')].flatMap(licenseFilesIn);
    return [{ name: 'nodejs', version: versions.node, license: 'MIT', licenseFiles }];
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
  const { stdout } = execaSync('npm', ['sbom', '--sbom-format=cyclonedx', '--omit=dev', '--package-lock-only']);
  const bom = JSON.parse(stdout);
  for (const { name, version, license } of runtime ? runtimeParts(runtime) : []) {
    bom.components.push({
      'bom-ref': `runtime:${name}@${version}`,
      type: name === 'nodejs' ? 'platform' : 'library',
      name,
      version,
      purl: `pkg:generic/${name}@${version}`,
      licenses: [{ expression: license }],
      ...(name === 'nodejs' && {
        cpe: `cpe:2.3:a:nodejs:node.js:${version}:*:*:*:*:*:*:*`,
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
  return [...libraries(), ...parts]
    .flatMap(({ name, version, license, licenseFiles }) => [
      `== ${name} ${version} (${license})`,
      ...licenseFiles.map((path) => readFileSync(path, 'utf8').trim()),
    ])
    .join('\n\n');
}
