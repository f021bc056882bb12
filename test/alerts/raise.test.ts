import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { systemClock } from '../../src/base/time.js';
import { runPass } from '../../src/sync/pass.js';
import { SAMPLE } from '../support/feeds.js';
import { fingerprint, gateway } from '../support/gateway.js';
import { serve, webhook } from '../support/servers.js';
import { timeline } from '../support/timeline.js';

const COMMON = SAMPLE['common-crawlers'];

/** `alertsOf` runs a pass on a test clock, and gives what the webhook got from it. */
async function watched() {
  const hook = await webhook();
  const line = await timeline('common-crawlers', {}, { alerts: [{ type: 'webhook', url: hook.url }] });
  const alertsOf = async (feed, created?) => {
    await line.pass(feed, created);
    return hook.received.splice(0);
  };
  return { ...line, alertsOf, first: await alertsOf(COMMON) };
}

test('a first snapshot is a notice, given once', async () => {
  const { first, alertsOf } = await watched();
  expect(first).toMatchObject([{ kind: 'first', subject: 'common-crawlers', severity: 'notice', status: 'event' }]);
  expect(await alertsOf(COMMON)).toEqual([]);
});

test.each([
  ['failed', '<html><title>Blocked', /^common-crawlers: file refused.*HTML page.*"Blocked"[\s\S]*keeps[\s\S]*doctor/],
  ['held', COMMON.slice(20), /^common-crawlers: change held.*50%[\s\S]*approve common-crawlers \w{12}$/],
])('a %s source alerts once with cause and remedy, reminds daily, and recovers', async (kind, feed, text) => {
  const { alertsOf, wait } = await watched();
  const id = `${kind}:common-crawlers`;
  expect(await alertsOf(feed)).toMatchObject([{ id, status: 'firing', text: expect.stringMatching(text) }]);
  wait(0.9);
  expect(await alertsOf(feed)).toEqual([]);
  wait(0.1);
  expect(await alertsOf(feed)).toMatchObject([{ id, status: 'reminder' }]);
  expect(await alertsOf(COMMON)).toMatchObject([{ id, status: 'resolved' }]);
  expect(await alertsOf(COMMON)).toEqual([]);
});

test('a feed is stale once its creationTime has stood for more than 21 days', async () => {
  const { alertsOf, wait, clock } = await watched();
  const created = clock();
  wait(21);
  expect(await alertsOf(COMMON, created)).toEqual([]);
  wait(1);
  expect(await alertsOf(COMMON, created)).toMatchObject([{ kind: 'stale', severity: 'warning' }]);
  expect(await alertsOf(COMMON)).toMatchObject([{ kind: 'stale', status: 'resolved' }]);
});

test('a clock set back a year does not silence the reminders', async () => {
  const { alertsOf, wait } = await watched();
  await alertsOf('');
  wait(-365);
  await alertsOf('');
  wait(1);
  expect(await alertsOf('')).toMatchObject([{ status: 'reminder' }]);
});

test('what was not delivered is sent by a later process, in order, and the URL is never shown', async () => {
  const hook = await webhook();
  const gate = gateway({ alerts: [{ type: 'webhook', urlFile: 'hook' }] });
  writeFileSync(join(gate.dir, 'hook'), `${hook.url}\r\n`);
  await gate.run();
  hook.received.length = 0;
  hook.status = 500;
  gate.publish({ 'common-crawlers': '' });
  const outputs = [await gate.run()];
  gate.publish(SAMPLE);
  outputs.push(await gate.run(), await gate.run('status'), await gate.run('doctor', '--send-test'));
  expect(outputs[1]).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('webhook: not delivered') });
  expect(outputs[2].stdout).toContain('webhook: 2 alerts not delivered yet');
  hook.status = 200;
  expect((await gate.run()).exitCode).toBe(0);
  await gate.run();
  expect(hook.received.map(({ status }) => status)).toEqual(['firing', 'resolved']);
  expect(JSON.stringify([outputs.map(({ all }) => all), fingerprint(gate.stateDir)])).not.toContain('s3cret');
});

test('damaged state is alerted, although the pass cannot run', async () => {
  const hook = await webhook();
  const gate = gateway({ alerts: [{ type: 'webhook', url: hook.url }] });
  await gate.run();
  writeFileSync(join(gate.stateDir, 'journal.jsonl'), '');
  await gate.run();
  expect(hook.received.at(-1)).toMatchObject({ kind: 'pass', text: expect.stringMatching(/damaged[\s\S]*recover/) });
});

test('people get one message for an install and one for an outage, and a webhook one for each source', async () => {
  const [people, program] = [await webhook(), await webhook()];
  const alerts = [
    { type: 'slack', url: people.url },
    { type: 'webhook', url: program.url },
  ];
  let isDown = false;
  const from = await serve(({ url }, response) =>
    response.writeHead(isDown ? 503 : 200).end(readFileSync(join(gate.feeds, url))),
  );
  const gate = gateway({ alerts, from, download: { retries: 0 } });
  for (isDown of [false, true, false]) await runPass(await gate.config(), systemClock);
  expect(people.received.map(({ text }) => /\] (.*?)\./.exec(text)[1])).toEqual([
    '5 sources: first snapshot taken',
    '5 sources: download failed',
    'Resolved: 5 sources: download failed',
  ]);
  expect(people.received[1].text).toMatch(/special-crawlers: Cause: .*special-crawlers.json: .*503/);
  expect(program.received).toHaveLength(15);
  expect(Object.keys(program.received[5]).join()).toBe('id,kind,subject,severity,status,title,text,host,time');
});

test('an approval says who and why, and only a channel that asks hears of accepted changes', async () => {
  const [usual, eager] = [await webhook(), await webhook()];
  const gate = gateway({
    alerts: [
      { type: 'webhook', url: usual.url },
      { type: 'webhook', url: eager.url, changes: true },
    ],
  });
  await gate.run();
  gate.publish({ 'common-crawlers': COMMON.slice(1) });
  await gate.run();
  await gate.run('rollback', 'common-crawlers', '--by', 'noc', '--reason', 'INC-7\n\u001b[2J');
  expect(eager.received.slice(5).map(({ kind }) => kind)).toEqual(['change', 'rollback']);
  expect(usual.received.slice(5)).toMatchObject([
    { kind: 'rollback', text: expect.stringContaining(', for noc: "INC-7 \\u001b[2J"') },
  ]);
});

test('the JSON log has one object a record, with fields', async () => {
  const gate = gateway({ log: 'json' });
  await gate.run();
  gate.publish({ 'common-crawlers': COMMON.slice(20) });
  const { stderr, data } = await gate.json();
  const { digest } = data.sources['common-crawlers'];
  expect(JSON.parse(stderr.split('\n').at(-1))).toMatchObject({
    level: 'warning',
    kind: 'held',
    source: 'common-crawlers',
    digest,
  });
});

test('while systemctl cannot answer, a failed reload of nginx is not resolved', async () => {
  const hook = await webhook();
  const gate = gateway({ exporters: [{ type: 'nginx' }], alerts: [{ type: 'webhook', url: hook.url }] });
  vi.stubEnv('PATH', `${gate.dir}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const heard = [];
  for (const answer of [
    'echo ActiveState=failed',
    'exit 1',
    'echo ActiveState=activating',
    'echo ActiveState=inactive',
  ]) {
    writeFileSync(join(gate.dir, 'systemctl'), `#!/bin/sh\n${answer}\n`, { mode: 0o755 });
    await runPass(await gate.config(), systemClock);
    heard.push(hook.received.splice(0).flatMap(({ kind, status }) => (kind === 'exporter' ? status : [])));
  }
  expect(heard).toEqual([['firing'], [], [], ['resolved']]);
});
