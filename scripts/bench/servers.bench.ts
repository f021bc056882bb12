// SERVERS=nginx,caddy picks some of the servers, and ROUNDS sets the number of rounds.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { grouped } from '../../src/base/text.js';
import { CATALOGUE } from '../../src/catalogue/catalogue.js';
import { hasRanges, isCrawler } from '../../src/sources/source.js';
import { type Host, namespace } from '../../test/support/host.js';
import { realGateway } from '../../test/support/ranges.js';
import { PROGRAMS, type ServerName, startServer, verdictSite } from '../../test/support/web-servers.js';
import { report } from './harness.js';
import { liveRequests } from './live-requests.js';

export const needs = ['data', 'namespace', 'wrk', 'curl', ...Object.values(PROGRAMS)];

const NAMES = (process.env.SERVERS?.split(',') ?? Object.keys(PROGRAMS)) as ServerName[];
const ROUNDS = Number(process.env.ROUNDS ?? 9);

export default async function run(): Promise<void> {
  const [usual, all] = [
    await gatewayWith([]),
    await gatewayWith(
      [...CATALOGUE.values()].filter((source) => isCrawler(source) && hasRanges(source)).map(({ name }) => name),
    ),
  ];
  const script = join(usual.dir, 'requests.lua');
  const rows = liveRequests(1000, 10, usual.prefixes['common-crawlers']).map(
    ({ address, agent }) => `{["X-Forwarded-For"] = "${address}", ["User-Agent"] = "${agent}"}`,
  );
  writeFileSync(
    script,
    `local all, at = {${rows.join(',\n')}}, 0
    function init() for index, headers in ipairs(all) do all[index] = wrk.format("GET", "/page", headers) end end
    function request() at = at % #all + 1 return all[at] end`,
  );
  writeFileSync(join(usual.dir, 'page'), 'x'.repeat(1000));

  for (const name of NAMES) {
    // Every request gets the page, so that the verdict is the only difference.
    const host = await namespace();
    const sites = [
      { label: `plain ${name}`, gate: undefined },
      { label: 'with the verdict, default sources', gate: usual },
      { label: 'with the verdict, all sources', gate: all },
    ].map((site, index) => ({ ...site, port: 8080 + index, pid: 0, runs: [] as Run[] }));
    for (const site of sites) {
      const { gate, port } = site;
      const out = gate && join(gate.stateDir, 'out', `${name}-verdict`);
      site.pid = (await startServer(name, verdictSite(name, port, usual.dir, out), port, host)).child.pid as number;
      const reply = await host.sh(
        `curl -si --noproxy '*' -A Googlebot -H 'X-Forwarded-For: 45.0.0.1' 127.0.0.1:${port}/page`,
      );
      assert.equal(/^verdict: fake/im.test(reply), gate !== undefined);
    }
    for (let round = 0; round < ROUNDS; round++) {
      for (const { port, pid, runs } of sites) runs.push(await load(host, script, port, pid));
    }
    // Each run is compared with the plain run of its own round, since the machine drifts.
    const median = (values: number[]): number => values.toSorted((a, b) => a - b)[ROUNDS >> 1] as number;
    report(
      `${name}: a 1 kB file, a tenth of the requests claims (median of ${ROUNDS})`,
      sites.map(({ label, runs }) => [
        label,
        `${grouped(Math.round(median(runs.map(({ rate }) => rate))))} a second`,
        `${median(runs.map(({ rate }, round) => (100 * rate) / (sites[0]?.runs[round]?.rate ?? 0))).toFixed(0)}%`,
        `${median(runs.map(({ cpu }) => cpu)).toFixed(1)} µs of CPU each`,
      ]),
    );
  }
}

/** Google's real ranges, and 100 made-up prefixes for each of these other sources. */
async function gatewayWith(names: string[]): ReturnType<typeof realGateway> {
  const gate = await realGateway();
  const others = names.filter((name) => !(name in gate.prefixes));
  gate.publish(
    Object.fromEntries(
      others.map((name, at) => [name, Array.from({ length: 100 }, (_, index) => `20.${at}.${index}.0/28`)]),
    ),
  );
  gate.configure({
    exporters: NAMES.map((name) => ({ type: `${name}-verdict` })),
    sources: Object.fromEntries(others.map((name) => [name, {}])),
  });
  const { exitCode, all } = await gate.run('sync');
  assert.equal(exitCode, 0, all);
  return gate;
}

/** Requests a second, and the server's microseconds of CPU for each. */
type Run = { rate: number; cpu: number };

async function load(host: Host, script: string, port: number, pid: number): Promise<Run> {
  const before = cpuTime(pid);
  const output = await host.sh(`wrk -t1 -c16 -d1s -s ${script} http://127.0.0.1:${port}/`);
  assert.doesNotMatch(output, /Non-2xx|Socket errors/);
  const count = Number(/(\d+) requests in/.exec(output)?.[1]);
  return { rate: Number(/Requests\/sec: +([\d.]+)/.exec(output)?.[1]), cpu: (cpuTime(pid) - before) / count };
}

function cpuTime(pid: number): number {
  const threads = readdirSync(`/proc/${pid}/task`);
  return threads.reduce(
    (sum, id) => sum + Number.parseInt(readFileSync(`/proc/${pid}/task/${id}/schedstat`, 'utf8'), 10) / 1000,
    0,
  );
}
