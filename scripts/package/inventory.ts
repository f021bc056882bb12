import { readdirSync, readFileSync } from 'node:fs';
import { execaSync } from 'execa';

interface Locked {
  version: string;
  license?: string;
  dev?: boolean;
}

/** A CycloneDX list of the libraries that the program is built from. */
export function sbom(): string {
  const { stdout } = execaSync('npm', ['sbom', '--sbom-format=cyclonedx', '--omit=dev', '--package-lock-only']);
  // Download addresses describe the machine that built the package.
  return `${JSON.stringify(JSON.parse(stdout), (key, value) => (key === 'externalReferences' ? undefined : value), 2)}\n`;
}

/** The licence of each of those libraries, in its authors' words. */
export function licences(): string {
  const packages: Record<string, Locked> = JSON.parse(readFileSync('package-lock.json', 'utf8')).packages;
  return Object.entries(packages)
    .filter(([path, { dev }]) => path && !dev)
    .map(([path, { version, license = 'see below' }]) => {
      const texts = readdirSync(path)
        .filter((name) => /^(licen[sc]e|copying|notice)/i.test(name))
        .map((name) => readFileSync(`${path}/${name}`, 'utf8').trim());
      return [`== ${path.replace(/.*node_modules\//, '')} ${version} (${license})`, ...texts].join('\n\n');
    })
    .join('\n\n');
}
