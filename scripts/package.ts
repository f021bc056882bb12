// Builds a .deb and an .rpm of the same files. Usage: npm run package [-- FOLDER]. It needs dpkg-deb and rpmbuild.
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { execaSync } from 'execa';
import manifest from '../package.json' with { type: 'json' };
import { licences, sbom } from './package/inventory.js';

const { name, version, description, license } = manifest;
const CONFIG = '/etc/crawlgate/config.yaml';
const DOC = '/usr/share/doc/crawlgate';
const hooks = readFileSync('scripts/package/hooks.sh', 'utf8');
const out = resolve(process.argv[2] ?? 'build');
const work = mkdtempSync(join(tmpdir(), 'crawlgate-package-'));
const root = join(work, 'root');

function write(path: string, content: string, mode = 0o644): void {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), content, { mode });
}

function stage(): void {
  const copies = {
    dist: '/usr/lib/crawlgate/dist',
    'config/config.yaml': CONFIG,
    'README.md': `${DOC}/README.md`,
    'SECURITY.md': `${DOC}/SECURITY.md`,
    'CHANGELOG.md': `${DOC}/CHANGELOG.md`,
    LICENSE: `${DOC}/copyright`,
    ...Object.fromEntries(['docs', 'config', 'examples', 'systemd'].map((folder) => [folder, `${DOC}/${folder}`])),
    ...Object.fromEntries(units().map((unit) => [`systemd/${unit}`, `/usr/lib/systemd/system/${unit}`])),
  };
  for (const [from, to] of Object.entries(copies)) cpSync(from, join(root, to), { recursive: true });
  write('/usr/lib/crawlgate/package.json', `${JSON.stringify({ name, version, type: 'module' })}\n`);
  write(`${DOC}/THIRD-PARTY-LICENSES.txt`, `${licences()}\n`);
  write(`${DOC}/sbom.cdx.json`, sbom());
  mkdirSync(join(root, 'usr/bin'));
  symlinkSync('../lib/crawlgate/dist/crawlgate.cjs', join(root, 'usr/bin/crawlgate'));
  execaSync('chmod', ['-R', 'u=rwX,go=rX', root]);
}

function units(): string[] {
  return readdirSync('systemd').filter((file) => file.startsWith('crawlgate'));
}

function buildRpm(): void {
  const section = (title: string, body: string): string => `%${title}\n${hooks.replaceAll('%', '%%')}\n${body}\n`;
  const spec = [
    `Name: ${name}\nVersion: ${version}\nRelease: 1\nSummary: ${description}\nLicense: ${license}`,
    'BuildArch: noarch\nAutoReqProv: no\nRequires(pre): /usr/sbin/useradd\nRecommends: nftables',
    `%description\n${description}.\n`,
    `%install\ncp -a '${root}/.' %{buildroot}\n`,
    section('pre', 'if [ "$1" = 1 ]; then before_install fresh; else before_install upgrade; fi'),
    section('post', 'after_install'),
    // On its own, rpm would delete or rename the configuration.
    section('preun', `if [ "$1" = 0 ]; then before_remove; cp -p ${CONFIG} ${CONFIG}.rpmsave || true; fi`),
    `%postun\nif [ "$1" = 0 ] && [ -e ${CONFIG}.rpmsave ]; then mv ${CONFIG}.rpmsave ${CONFIG}; fi\n`,
    `%files\n%defattr(-,root,root)\n%dir /etc/crawlgate\n%config(noreplace) ${CONFIG}`,
    ['/usr/bin/crawlgate', '/usr/lib/crawlgate', DOC, ...units().map((unit) => `/usr/lib/systemd/system/${unit}`)].join(
      '\n',
    ),
  ];
  writeFileSync(join(work, 'crawlgate.spec'), `${spec.join('\n')}\n`);
  const macros = [
    `_topdir ${work}`,
    `_rpmdir ${out}`,
    `_build_name_fmt ${name}-${version}-1.noarch.rpm`,
    '_buildhost localhost',
    '__os_install_post %{nil}',
  ];
  execaSync('rpmbuild', ['-bb', ...macros.flatMap((macro) => ['--define', macro]), join(work, 'crawlgate.spec')]);
}

function buildDeb(): void {
  const control = {
    Package: name,
    Version: version,
    Architecture: 'all',
    Section: 'net',
    Priority: 'optional',
    Maintainer: 'The crawlgate maintainers',
    Depends: 'passwd',
    Recommends: 'nftables',
    Suggests: 'ipset',
    Description: description,
  };
  write(
    '/DEBIAN/control',
    Object.entries(control)
      .map(([key, value]) => `${key}: ${value}\n`)
      .join(''),
  );
  write('/DEBIAN/conffiles', `${CONFIG}\n`);
  const scripts = {
    preinst: 'case "$1" in install) before_install fresh ;; upgrade) before_install upgrade ;; esac',
    postinst: 'if [ "$1" = configure ]; then after_install; fi',
    prerm: 'if [ "$1" = remove ]; then before_remove; fi',
  };
  for (const [script, body] of Object.entries(scripts))
    write(`/DEBIAN/${script}`, `#!/bin/sh\nset -e\n${hooks}\n${body}\n`, 0o755);
  execaSync('dpkg-deb', ['--root-owner-group', '-Zgzip', '--build', root, join(out, `${name}_${version}_all.deb`)]);
}

process.umask(0o022);
try {
  mkdirSync(out, { recursive: true });
  stage();
  buildRpm();
  buildDeb();
  console.log(
    readdirSync(out)
      .map((file) => join(out, file))
      .join('\n'),
  );
} finally {
  rmSync(work, { recursive: true });
}
