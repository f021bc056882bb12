import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { SAMPLE } from '../support/feeds.js';
import { gateway } from '../support/gateway.js';
import { local, namespace, until } from '../support/host.js';
import { needs } from '../support/needs.js';
import { freePort, serve, webhook } from '../support/servers.js';
import { certificate } from '../support/tls.js';

const HOSTILE = '{"notice":"<!channel> $(touch pwned) \u009b2J \\r\\nBcc: x@example.org"}';

/** A gateway whose next pass has exactly one thing to report, in a server's own words. */
async function troubled(alerts, settings = {}) {
  const gate = gateway();
  await gate.run();
  gate.configure({ alerts, ...settings });
  gate.publish({ 'common-crawlers': HOSTILE });
  return gate;
}

test("a server's words stay text in Slack and in the terminal", async () => {
  const hook = await webhook();
  const { all } = await (await troubled([{ type: 'slack', url: hook.url }])).run();
  expect(hook.received).toMatchObject([{ mrkdwn: false, text: expect.stringContaining('&lt;!channel&gt;') }]);
  expect(all).toContain('\\u009b2J');
  expect(all).not.toContain('\u009b');
});

test('a command gets the alert on stdin, and no shell sees its arguments', async () => {
  const gate = await troubled([{ type: 'command', command: ['./page', '$HOME; x'] }]);
  writeFileSync(join(gate.dir, 'page'), '#!/bin/sh\ncat >"$0.$1"', { mode: 0o755 });
  await gate.run();
  expect(JSON.parse(readFileSync(join(gate.dir, 'page.$HOME; x'), 'utf8')).text).toContain('$(touch pwned)');
  expect(existsSync('pwned')).toBe(false);
});

test('the heartbeat is pinged after a good pass, and after no other', async () => {
  const hook = await webhook();
  const gate = await troubled([{ type: 'heartbeat', url: hook.url }]);
  await gate.run();
  gate.publish({ 'common-crawlers': ['66.249.0.0/27'] });
  await gate.run();
  expect(hook.received).toEqual([]);
  gate.publish(SAMPLE);
  await gate.run();
  expect(hook.received).toEqual(['/hook/s3cret-token']);
});

test('dead channels hold up neither the export nor another channel', async () => {
  const hook = await webhook();
  let waiting = 0;
  const dead = await serve((request) => {
    waiting++;
    request.socket.on('close', () => waiting--);
  });
  const alerts = [
    { type: 'webhook', url: dead },
    { type: 'command', command: ['sh', '-c', 'sleep 70; true'] },
    { type: 'email', port: Number(new URL(dead).port), from: 'a@example.org', to: 'b@example.org' },
    { type: 'slack', url: hook.url },
  ];
  const gate = gateway({ alerts });
  const run = gate.run();
  await until(() => hook.received.length === 1 && waiting === 1);
  expect(gate.out('json/ranges.json')).toContain('66.249.0.0/27');
  const { exitCode, stderr } = await run;
  expect([exitCode, ...stderr.match(/\w+(?=: not delivered)/g).sort()]).toEqual([1, 'command', 'email', 'webhook']);
});

describe('e-mail', () => {
  needs('aiosmtpd', 'openssl', 'namespace', 'nft');

  async function mailServer(...flags) {
    const [{ dir }, port] = [gateway(), await freePort()];
    const box = join(dir, 'mail');
    const handler = ['-c', 'aiosmtpd.handlers.Mailbox', box];
    const { output } = local.start(['aiosmtpd', '-n', '-d', '-l', `127.0.0.1:${port}`, ...flags, ...handler]);
    await until(() => output().includes('listening'));
    return {
      channel: { type: 'email', host: '127.0.0.1', port, from: 'gate@example.org', to: ['noc@example.org'] },
      mails: () => readdirSync(join(box, 'new')).map((name) => readFileSync(join(box, 'new', name), 'utf8')),
    };
  }

  test('reaches a real SMTP server as plain text, for its recipients alone', async () => {
    const { channel, mails } = await mailServer();
    await (await troubled([channel])).run();
    const [mail, ...others] = mails();
    expect(mail).toMatch(/^Subject: \[crawlgate .*\]\s+common-crawlers:\s+file\s+refused/m);
    expect(mail).toMatch(/^Content-Type: text\/plain/m);
    expect([mail.match(/^X-RcptTo.*/gm), others]).toEqual([['X-RcptTo: noc@example.org'], []]);
  });

  test('reaches localhost while the resolver is silent', async () => {
    const host = await namespace();
    const gate = gateway({ alerts: [{ type: 'email', from: 'gate@example.org', to: 'noc@example.org' }] }, host);
    const { output } = host.start(['aiosmtpd', '-n', '-d', '-l', '127.0.0.1:25']);
    // The host has a network of its own, in which queries to any resolver vanish.
    await host.sh(`ip link add eth0 type veth peer name eth1; ip addr add 10.9.0.1/24 dev eth0
      ip link set eth0 up; ip link set eth1 up
      ip route add local default dev lo; nft 'add table ip silence
      add chain ip silence in { type filter hook input priority 0; }; add rule ip silence in th dport 53 drop'`);
    await until(() => output().includes('listening'));
    expect((await gate.run()).exitCode).toBe(0);
  });

  test('over STARTTLS goes only to a server that is trusted', async () => {
    const { file } = certificate();
    const { channel, mails } = await mailServer('--tlscert', file, '--tlskey', file.replace('cert.pem', 'key.pem'));
    const alerts = [{ ...channel, tls: 'starttls' }];
    const gate = await troubled(alerts);
    expect((await gate.run()).stderr).toMatch(/email: not delivered.*certificate/);
    expect(mails()).toEqual([]);
    gate.configure({ alerts, caFile: file });
    await gate.run();
    expect(mails()).toHaveLength(1);
  });
});
