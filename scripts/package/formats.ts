import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { execa } from 'execa';
import manifest from '../../package.json' with { type: 'json' };
import type { Runtime } from './runtime.js';
import { CONFIG, DOC, HOME, UNITS, write } from './stage.js';

export interface Build {
  /** The staged files. */
  root: string;
  /** For temporary files. */
  work: string;
  out: string;
  runtime: Runtime | undefined;
}

const { name, version, description, license } = manifest;
/** Whoever builds a package answers for it. These are the variables that Debian's own tools read. */
const { DEBFULLNAME = 'The crawlgate maintainers', DEBEMAIL = 'maintainers@example.org' } = process.env;
const maintainer = `${DEBFULLNAME} <${DEBEMAIL}>`;
const ABOUT = [
  'crawlgate downloads the IP ranges that crawlers publish, validates them,',
  'holds a sharp change for approval, and keeps nftables, ipset or firewalld',
  'sets and WAF payloads current. It alerts when a download or an export fails.',
];
const hooks = readFileSync('scripts/package/hooks.sh', 'utf8');

const needsCxx = (runtime?: Runtime): boolean => runtime?.hostLibraries.includes('libstdc++.so.6') ?? false;
const checkNode = (runtime?: Runtime): string => (runtime ? '' : 'require_node; ');

async function deb({ root: staged, work, out, runtime }: Build): Promise<string> {
  const root = join(work, 'deb');
  await execa('cp', ['-a', staged, root]);
  const control = {
    Package: name,
    Version: version,
    Architecture: runtime?.arch.deb ?? 'all',
    Section: 'net',
    Priority: 'optional',
    Maintainer: maintainer,
    'Installed-Size': Number.parseInt((await execa('du', ['-sk', root])).stdout, 10),
    Depends: ['passwd', runtime && 'libc6 (>= 2.28)', needsCxx(runtime) && 'libstdc++6'].filter(Boolean).join(', '),
    Recommends: 'nftables, iproute2',
    Suggests: 'ipset',
    Description: [description, ...ABOUT].join('\n '),
  };
  const fields = Object.entries(control).map(([key, value]) => `${key}: ${value}\n`);
  write(`${root}/DEBIAN/control`, fields.join(''));
  write(`${root}/DEBIAN/conffiles`, `${CONFIG}\n`);
  const released = new Date().toUTCString().replace('GMT', '+0000');
  const entry = `${name} (${version}) stable; urgency=medium\n\n  * See CHANGELOG.md.\n\n -- ${maintainer}  ${released}\n`;
  writeFileSync(`${root}${DOC}/changelog.gz`, gzipSync(entry, { level: 9 }));
  write(`${root}/usr/share/lintian/overrides/${name}`, readFileSync('scripts/package/lintian-overrides', 'utf8'));
  for (const file of runtime?.files.filter((path) => path.startsWith('lib/')) ?? []) {
    chmodSync(`${root}${HOME}/node/${file}`, 0o644);
  }
  const check = checkNode(runtime);
  const scripts = {
    preinst: `case "$1" in install) ${check}before_install fresh ;; upgrade) ${check}before_install upgrade ;; esac`,
    postinst: 'if [ "$1" = configure ]; then after_install; fi',
    prerm: 'if [ "$1" = remove ]; then before_remove; fi',
  };
  for (const [script, body] of Object.entries(scripts))
    write(`${root}/DEBIAN/${script}`, `#!/bin/sh\nset -e\n${hooks}\n${body}\n`, 0o755);
  const file = `${name}_${version}_${control.Architecture}.deb`;
  await execa('dpkg-deb', ['--root-owner-group', '-Zgzip', '-z6', '--build', root, join(out, file)]);
  return file;
}

async function rpm({ root, work, out, runtime }: Build): Promise<string> {
  const arch = runtime?.arch.rpm ?? 'noarch';
  const requires = [
    '/usr/bin/flock',
    runtime && 'libc.so.6(GLIBC_2.28)(64bit)',
    needsCxx(runtime) && 'libstdc++.so.6()(64bit)',
  ];
  const section = (title: string, body: string): string => `%${title}\n${hooks.replaceAll('%', '%%')}\n${body}\n`;
  const spec = [
    `Name: ${name}\nVersion: ${version}\nRelease: 1\nSummary: ${description}\nLicense: ${license}\nPackager: ${maintainer}`,
    `BuildArch: ${arch}\nAutoReqProv: no\nRequires(pre): /usr/sbin/useradd`,
    `Requires: ${requires.filter(Boolean).join(', ')}\nRecommends: nftables, iproute`,
    `%description\n${ABOUT.join('\n')}\n`,
    `%install\ncp -a '${root}/.' %{buildroot}\n`,
    section('pre', `${checkNode(runtime)}if [ "$1" = 1 ]; then before_install fresh; else before_install upgrade; fi`),
    section('post', 'after_install'),
    // On its own, rpm would delete or rename the configuration.
    section('preun', `if [ "$1" = 0 ]; then before_remove; cp -p ${CONFIG} ${CONFIG}.rpmsave || true; fi`),
    `%postun\nif [ "$1" = 0 ] && [ -e ${CONFIG}.rpmsave ]; then mv ${CONFIG}.rpmsave ${CONFIG}; fi\n`,
    `%files\n%defattr(-,root,root)\n%dir /etc/crawlgate\n%config(noreplace) ${CONFIG}`,
    ...['/usr/bin/crawlgate', HOME, DOC, ...UNITS.map((unit) => `/usr/lib/systemd/system/${unit}`)],
  ];
  write(join(work, 'crawlgate.spec'), `${spec.join('\n')}\n`);
  const file = `${name}-${version}-1.${arch}.rpm`;
  const macros = [
    `_topdir ${work}/rpm`,
    `_rpmdir ${out}`,
    `_build_name_fmt ${file}`,
    '_buildhost localhost',
    '_binary_payload w6.gzdio',
    // Node goes in byte for byte: not stripped, and with no links that would collide with another copy's.
    '__os_install_post %{nil}',
    'debug_package %{nil}',
    '_build_id_links none',
  ];
  await execa('rpmbuild', ['-bb', ...macros.flatMap((macro) => ['--define', macro]), join(work, 'crawlgate.spec')]);
  return file;
}

/** One folder that runs from wherever it is unpacked. */
async function tar({ root, work, out, runtime }: Build): Promise<string> {
  const folder = `${name}-${version}${runtime ? `-linux-${runtime.arch.node}` : ''}`;
  await execa('cp', ['-a', root + HOME, join(work, folder)]);
  await execa('cp', ['-a', root + DOC, join(work, folder, 'doc')]);
  const file = `${folder}.tar.gz`;
  const forServices = ['--exclude=bin/copy-secrets', '--exclude=firewalld-helper.cjs', `--exclude=${folder}/*-boot.*`];
  await execa('tar', ['-czf', join(out, file), '--owner=root:0', '--group=root:0', ...forServices, '-C', work, folder]);
  return file;
}

/** Each writes one file into `out`, and gives its name. */
export const FORMATS: Record<string, (build: Build) => Promise<string>> = { deb, rpm, tar };
