import { once } from 'node:events';
import { mkdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../../test/support/cleanup.js';
import { startDaemon } from '../../test/support/daemon.js';
import { SAMPLE } from '../../test/support/feeds.js';
import { gateway } from '../../test/support/gateway.js';
import { type Host, namespace } from '../../test/support/host.js';
import { CLI, LATEST } from '../../test/support/machine.js';
import { serveFolder } from '../../test/support/servers.js';
import { type Contender, execute, race } from './harness.js';
import { PACKED_NODE, packagedProgram, withPackage } from './packaged.js';

export const needs = ['data', 'namespace', 'nft', 'ipset', 'update-ipsets', 'curl', 'jq', PACKED_NODE];

const SOURCES = Object.keys(SAMPLE);
const ROUNDS = Number(process.env.ROUNDS ?? 15);

interface Package {
  name: string;
  launcher: string;
}

function shell(host: Host, script: string): string {
  return execute([...host.enter, 'sh', '-ec', script]);
}

function expectEntries(host: Host, listing: string, least: number): void {
  const found = shell(host, listing).match(/[\da-f]+[.:][\da-f.:]+[/-][\da-f]/g)?.length ?? 0;
  if (found < least) throw new Error(`${listing}: ${found} entries, not ${least}`);
}

/** As the package configures it: JSON files, and the kernel's sets. */
function crawlgate(host: Host, url: string, type: string, first: boolean, packaged?: Package): Contender {
  const gate = gateway({ from: url, exporters: [{ type: 'json' }, { type, apply: true }] });
  const [clear, listing] = type === 'ipset' ? ['ipset destroy', 'ipset save'] : ['nft flush ruleset', 'nft list sets'];
  return {
    name: `crawlgate, ${type}${packaged?.name ?? ''}`,
    prepare() {
      if (!first) return;
      rmSync(gate.stateDir, { recursive: true, force: true });
      shell(host, clear);
    },
    run: () =>
      execute([
        ...host.enter,
        ...(packaged ? [packaged.launcher] : [process.execPath, CLI]),
        'sync',
        '--config',
        gate.file,
      ]),
    check: () => expectEntries(host, listing, 58 + 47),
  };
}

/** From SIGHUP, which also has it read its configuration again, to the end of the pass. Nothing has changed. */
async function daemonPass(url: string, host: Host, packaged?: Package): Promise<Contender> {
  const table = packaged ? 'inet packaged' : 'inet plain';
  const gate = gateway({ from: url, exporters: [{ type: 'json' }, { type: 'nftables', apply: true, table }] });
  const { child, passes } = await startDaemon(gate, packaged ? withPackage(host, packaged.launcher) : host);
  return {
    name: `crawlgate's daemon${packaged?.name ?? ''}`,
    async run() {
      const before = passes().length;
      child.kill('SIGHUP');
      while (passes().length === before) await once(child.all, 'data');
    },
    check() {
      if (/failed|held/.test(passes().at(-1) ?? '')) throw new Error(passes().at(-1));
    },
  };
}

/** IPv4 only, which is all it does. It fills ipsets that exist already. */
function firehol(host: Host, url: string): Contender {
  const dir = tempDir();
  const work = join(dir, 'work');
  const updates = SOURCES.map(
    (name, index) => `update feed${index} 60 0 ipv4 both ${url}/${name}.json cidrs organizations ${name} Google ${url}`,
  );
  writeFileSync(
    join(dir, 'google.conf'),
    ["cidrs() { grep -oE '[0-9]+(\\.[0-9]+){3}/[0-9]+'; }", ...updates].join('\n'),
  );
  const folders = { BASE_DIR: work, RUN_PARENT_DIR: work, CACHE_DIR: join(work, 'cache'), LIB_DIR: join(work, 'lib') };
  const env = { ...process.env, ...folders, ADMIN_SUPPLIED_IPSETS: dir, CONFIG_FILE: '/dev/null' };
  return {
    name: 'FireHOL update-ipsets',
    prepare() {
      rmSync(work, { recursive: true, force: true });
      mkdirSync(work);
      shell(host, 'ipset destroy');
      for (const index of SOURCES.keys()) {
        const enabled = join(work, `feed${index}.source`);
        writeFileSync(enabled, '');
        utimesSync(enabled, 1, 1);
        shell(host, `ipset create feed${index} hash:net`);
      }
    },
    run: () => execute([...host.enter, 'update-ipsets'], { env }),
    check: () => expectEntries(host, 'ipset save', 58),
  };
}

function bareScript(host: Host, url: string): Contender {
  const script = `for name in ${SOURCES.join(' ')}; do for family in ipv4 ipv6; do
    curl -fsS ${url}/$name.json |
      jq -r --arg set "inet filter $name-$family" --arg family $family '
        "add table inet filter",
        "add set \\($set) { type \\($family)_addr; flags interval; auto-merge; }",
        "flush set \\($set)",
        "add element \\($set) { \\([.prefixes[][$family + "Prefix"] // empty] | join(", ")) }"' |
      grep -v '{  }' | nft -f -
  done; done`;
  return {
    name: 'curl | jq | nft',
    prepare: () => shell(host, 'nft flush ruleset'),
    run: () => shell(host, script),
    check: () => expectEntries(host, 'nft list sets', 58 + 47),
  };
}

export default async function run(): Promise<void> {
  const host = await namespace();
  const url = await serveFolder(host, LATEST);
  const node = { name: 'node, doing nothing', run: () => execute([...host.enter, process.execPath, '-e', '']) };
  const ours = (type: string) => crawlgate(host, url, type, true);
  const packaged = { name: ', packaged', launcher: packagedProgram() };
  const onThisNode = { name: ', packaged with this Node', launcher: packagedProgram(join(process.execPath, '../..')) };
  await race(
    "A first sync of Google's five files from loopback into the kernel",
    [
      ours('nftables'),
      ours('ipset'),
      crawlgate(host, url, 'nftables', true, packaged),
      crawlgate(host, url, 'nftables', true, onThisNode),
      firehol(host, url),
      bareScript(host, url),
      node,
    ],
    ROUNDS,
  );
  await race(
    'A sync that finds no change',
    [crawlgate(host, url, 'nftables', false), { ...bareScript(host, url), prepare() {} }],
    ROUNDS,
  );
  await race(
    'A pass in the running daemon',
    [await daemonPass(url, host, packaged), await daemonPass(url, host), firehol(host, url)],
    ROUNDS,
  );
}
