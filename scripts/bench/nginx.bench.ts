import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { grouped } from '../../src/base/text.js';
import { tempDir } from '../../test/support/cleanup.js';
import { namespace } from '../../test/support/host.js';
import { realGateway } from '../../test/support/ranges.js';
import { startNginx } from '../../test/tools/verify/nginx.js';
import { report } from './harness.js';
import { liveRequests } from './live-requests.js';

export const needs = ['data', 'namespace', 'nginx', 'wrk', 'curl'];

const ROUNDS = 9;

export default async function run(): Promise<void> {
  const gate = await realGateway();
  gate.configure({ exporters: [{ type: 'nginx-verdict' }] });
  await gate.run('sync');
  const host = await namespace();
  const requests = liveRequests(1000, 10, gate.prefixes['common-crawlers']);
  const script = join(gate.dir, 'requests.lua');
  const rows = requests.map(({ address, agent }) => `{["X-Real-IP"] = "${address}", ["User-Agent"] = "${agent}"}`);
  writeFileSync(
    script,
    `local all, at = {${rows.join(',\n')}}, 0
    function init() for index, headers in ipairs(all) do all[index] = wrk.format("GET", "/", headers) end end
    function request() at = at % #all + 1 return all[at] end`,
  );
  writeFileSync(join(gate.dir, 'page.html'), 'x'.repeat(1000));

  // Every request gets the page, so that the verdict is the only difference. A fake's has a header to show for it.
  const verdict = `include ${gate.stateDir}/out/nginx-verdict/verdict.conf;`;
  const mark = 'if ($crawlgate_verdict = fake) { set $mark fake; }';
  const servers = [
    { name: 'plain nginx', main: '', http: '', server: '' },
    { name: 'with the verdict, pcre_jit on', main: 'pcre_jit on;', http: verdict, server: mark },
    { name: 'with the verdict, pcre_jit off', main: '', http: verdict, server: mark },
  ].map((each, index) => ({ ...each, url: `127.0.0.1:${8080 + index}`, rates: [] as number[] }));
  for (const { main, http, server, url } of servers) {
    const config = `${http} keepalive_requests 1000000; server {
      listen ${url}; root ${gate.dir}; set_real_ip_from 127.0.0.1; real_ip_header X-Real-IP;
      set $mark ""; ${server} add_header Mark $mark; try_files /page.html =404;
    }`;
    await startNginx(tempDir(), config, { host, main: `user root; ${main}` });
    const reply = await host.sh(`curl -sI --noproxy '*' -A Googlebot -H 'X-Real-IP: 45.0.0.1' ${url}`);
    assert.equal(reply.includes('Mark: fake'), http !== '');
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { url, rates } of servers) {
      const output = await host.sh(`wrk -t1 -c32 -d1s -s ${script} http://${url}/`);
      assert.doesNotMatch(output, /Non-2xx|Socket errors/);
      rates.push(Number(/Requests\/sec: +([\d.]+)/.exec(output)?.[1]));
    }
  }
  // Each run is compared with the plain run of its own round, since the machine drifts.
  const median = (values: number[]): number => values.toSorted((a, b) => a - b)[ROUNDS >> 1] as number;
  report(
    `nginx: a 1 kB file, a tenth of the requests claims (median of ${ROUNDS})`,
    servers.map(({ name, rates }) => [
      name,
      `${grouped(Math.round(median(rates)))} a second`,
      `${median(rates.map((rate, round) => (100 * rate) / (servers[0]?.rates[round] ?? 0))).toFixed(0)}%`,
    ]),
  );
}
