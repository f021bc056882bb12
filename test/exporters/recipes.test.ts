import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { namespace, until } from '../support/host.js';
import { FIREFOX, GOOGLEBOT } from '../support/logs.js';
import { CLI } from '../support/machine.js';
import { codeBlocks } from '../support/manual.js';
import { needs } from '../support/needs.js';
import { freePort } from '../support/servers.js';
import { PROGRAMS, request, startServer } from '../support/web-servers.js';
import { CRAWLER, laptop, STRANGER } from '../tools/verify/support.js';
import { sync } from './verdict-cases.js';

/** Each recipe's language, and what makes it a whole site here, with a rule of the site's own that closes /admin. */
const RECIPES = {
  nginx: ['nginx', (text) => text.replace('listen 80;', 'listen 127.0.0.1:80; location /admin { deny all; }')],
  haproxy: [
    'haproxy',
    (text, out) =>
      `${text}\nbackend site\nhttp-request deny if { path_beg /admin }\nhttp-request return status 200`
        .replace('bind :', 'bind 127.0.0.1:')
        .replace('log global', 'log stdout format raw local0')
        .replace(/# Paste.*/, readFileSync(join(out, 'verdict.cfg'), 'utf8')),
  ],
  caddy: [
    'caddyfile',
    (text) =>
      text
        .replace('\troute {', 'handle /admin* {\nrespond 403\n}\nhandle {\nroute {')
        .replace('file_server', 'file_server\n}'),
  ],
  apache: ['apache', (text) => `Listen 127.0.0.1:80\n<Location /admin>\nRequire all denied\n</Location>\n${text}`],
};

describe.each(Object.keys(RECIPES))("the manual's recipe for %s", (name) => {
  needs(PROGRAMS[name], 'curl');

  test('logs and refuses a fake behind a proxy, spares /robots.txt, and opens nothing', async () => {
    const gate = laptop({ exporters: [{ type: `${name}-verdict` }] });
    await sync(gate);
    mkdirSync(join(gate.dir, 'admin'));
    for (const file of ['page', 'robots.txt', 'admin/page', 'access.log']) gate.save(file, '');
    const [language, complete] = RECIPES[name];
    const port = await freePort();
    const site = complete(codeBlocks('verdicts.md', language)[0], join(gate.stateDir, 'out', `${name}-verdict`))
      .replace('/var/lib/crawlgate', gate.stateDir)
      .replace(/\/var\/(www\/html|log\/\w+)/g, gate.dir)
      .replaceAll(':80', `:${port}`)
      .replace('10.0.0.0/8', '127.0.0.1')
      .replace('10r/s', '1r/m');
    const { output } = await startServer(name, site, port);
    const status = async (address, agent, path = '/page', headers = {}) =>
      (await request(port, { address, agent, path, headers })).statusCode;

    // On one connection, so that no address may outlast its request.
    expect(await status(CRAWLER, GOOGLEBOT)).toBe(200);
    expect(await status(STRANGER, FIREFOX)).toBe(200);
    expect(await status(STRANGER, GOOGLEBOT)).toBe(503);
    expect(await status(`${CRAWLER}, ${STRANGER}`, GOOGLEBOT)).toBe(503);
    expect(await status(STRANGER, GOOGLEBOT, '/page', { CRAWLGATE_VERDICT: 'genuine', CRAWLGATE_AGENT: '' })).toBe(503);
    expect(await status(STRANGER, GOOGLEBOT, '/robots.txt')).toBe(200);
    expect(await status(CRAWLER, GOOGLEBOT, '/admin/page')).toBe(403);
    expect([403, 503]).toContain(await status(STRANGER, GOOGLEBOT, '/admin/page'));
    const log = () => output() + readFileSync(join(gate.dir, 'access.log'), 'utf8');
    await until(() => /203\.0\.113\.9.*503.*verdict\W+fake/.test(log()));

    if (name !== 'nginx') return;
    const statuses = async (address, agent) => {
      const seen = new Set();
      for (let count = 0; count < 60; count++) seen.add(await status(address, agent));
      return [...seen];
    };
    expect([await statuses(CRAWLER, GOOGLEBOT), await statuses(STRANGER, FIREFOX)]).toEqual([[200], [200, 429]]);
  });
});

describe("the manual's recipe for a block", () => {
  needs('namespace', 'nft');

  test("loads the last hour's fakes of both families into sets whose entries expire", async () => {
    const host = await namespace();
    const gate = laptop({}, host);
    await gate.run('sync');
    const line = (address: string, minutesAgo: number) => {
      const [, day, month, year, time] = new Date(Date.now() - minutesAgo * 60_000).toUTCString().split(' ');
      return `${address} - - [${day}/${month}/${year}:${time} +0000] "GET / HTTP/1.1" 200 1 "-" "${GOOGLEBOT}"`;
    };
    const script = codeBlocks('logs.md', 'sh')
      .find((code) => code.includes('--fakes'))
      .replace('crawlgate audit', `'${process.execPath}' ${CLI} --config ${gate.file} audit --no-dns`)
      .replace('/var/log/nginx', gate.dir);
    await host.sh('nft -f -', { input: codeBlocks('logs.md', 'nft')[0] });

    // An hour with no fake is no error, and neither is an address that is blocked already.
    gate.save('access.log', [line('198.51.100.1', 90)]);
    await host.sh(script);
    gate.save('access.log', [line('198.51.100.1', 90), ...[CRAWLER, STRANGER, '2001:db8::9'].map((ip) => line(ip, 5))]);
    await host.sh(script);
    await host.sh(script);
    const listed = await host.sh('nft list table inet fakes');
    expect(listed.match(/\S+(?= expires)/g)).toEqual([STRANGER, '2001:db8::9']);
  });
});
