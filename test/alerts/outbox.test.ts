import { cpSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/base/time.js';
import { raiseAlerts } from '../../src/health/raise.js';
import { readStatus } from '../../src/health/status.js';
import { runPass } from '../../src/sync/pass.js';
import { SAMPLE } from '../support/feeds.js';
import { gateway } from '../support/gateway.js';
import { listen, serve } from '../support/servers.js';

const [COMMON, SPECIAL] = ['common-crawlers', 'special-crawlers'];
const brief = ({ id, status }) => `${id} ${status}`;

/** A webhook whose `answer` gives a status, or deals with the response itself. */
async function receiver() {
  const hook = { entry: undefined, taken: [], answer: (_alert?, _response?): unknown => 200 };
  const url = await serve(async (request, response) => {
    const alert = await json(request);
    const status = hook.answer(alert, response);
    if (typeof status === 'number') response.writeHead(status).end();
    if (response.headersSent && response.statusCode === 200) hook.taken.push(alert);
  });
  hook.entry = { type: 'webhook', url };
  return hook;
}

/** A mail server that gives `reply` at one step: RCPT, DATA, or `.` for the end of the message. */
async function mailServer() {
  const box = { entry: undefined, taken: [], reply: (_step): string | undefined => undefined };
  const server = createServer((socket) => {
    let isInData = false;
    socket.write('220 mail\r\n');
    createInterface(socket)
      .on('error', () => {})
      .on('line', (line) => {
        if (isInData && line !== '.') return;
        const step = line.slice(0, 4);
        const reply = box.reply(step) ?? (step === 'DATA' ? '354 go on' : '250 ok');
        if (step === '.' && reply === '250 ok') box.taken.push('mail');
        isInData = reply.startsWith('354');
        socket.write(`${reply}\r\n`);
      });
  });
  box.entry = {
    type: 'email',
    host: '127.0.0.1',
    port: await listen(server),
    from: 'a@example.org',
    to: 'b@example.org',
  };
  return box;
}

/** A gateway past its first pass. `pass` breaks the named sources, and mends the others. */
async function watched(...receivers) {
  const gate = gateway();
  const use = (...alerts) => gate.configure({ exporters: [{ type: 'json' }], alerts });
  const pass = async (...broken) => {
    gate.publish({ ...SAMPLE, ...Object.fromEntries(broken.map((name) => [name, 'broken'])) });
    return runPass(await gate.config(), systemClock);
  };
  use(...receivers.map(({ entry }) => entry));
  await pass();
  for (const { taken } of receivers) taken.length = 0;
  return { ...gate, use, pass, undelivered: async () => readStatus(await gate.config(), systemClock()).undelivered };
}

test.each([401, 403, 404, 407, 429, 500, 503, 'a reset'])(
  'an alert that meets %s again and again holds up no other, and waits with its recovery behind it',
  async (fault) => {
    const hook = await receiver();
    const { pass } = await watched(hook);
    hook.answer = ({ subject, status }, response) => {
      if (subject !== COMMON || status !== 'firing') return 200;
      return fault === 'a reset' ? response.socket.resetAndDestroy() : fault;
    };
    await pass(COMMON);
    await pass(COMMON, SPECIAL);
    expect((await pass()).delivered).toBe(false);
    hook.answer = () => 200;
    expect((await pass()).delivered).toBe(true);
    expect(hook.taken.map(brief)).toEqual(
      [SPECIAL, COMMON].flatMap((name) => [`failed:${name} firing`, `failed:${name} resolved`]),
    );
  },
);

test('several alerts that always fail hold up no other', async () => {
  const hook = await receiver();
  const { pass } = await watched(hook);
  const names = Object.keys(SAMPLE);
  hook.answer = ({ subject }) => (subject === names[4] ? 200 : 403);
  await pass(...names);
  await pass(...names);
  expect(hook.taken.map(brief)).toEqual([`failed:${names[4]} firing`]);
});

test.each([400, 413, 422])(
  'an alert refused with %i is given up once a later one is taken, and that is told',
  async (status) => {
    const [hook, other] = [await receiver(), await receiver()];
    const { pass, undelivered } = await watched(hook, other);
    hook.answer = ({ subject }) => (subject === SPECIAL ? status : 200);
    // What it takes here is earlier.
    await pass(COMMON, SPECIAL);
    await pass(COMMON, SPECIAL);
    expect(await undelivered()).toEqual({ webhook: 1, 'webhook#2': 0 });
    await pass(SPECIAL);
    expect(await undelivered()).toEqual({ webhook: 0, 'webhook#2': 0 });
    expect(other.taken.filter(({ kind }) => kind === 'undelivered')).toMatchObject([
      { subject: 'webhook', text: expect.stringContaining(`${SPECIAL}: file refused`) },
    ]);
  },
);

test.each([
  ['.', '451 try later', 2],
  ['RCPT', '550 no relaying', 2],
  ['DATA', '554 no valid recipients', 2],
  ['.', '554 spam', 1],
])('where the first mail of each pass is answered at %s with "%s", %i of 2 arrive', async (step, reply, count) => {
  const box = await mailServer();
  const { pass, undelivered } = await watched(box);
  for (const broken of [[COMMON], [COMMON], [COMMON, SPECIAL]]) {
    let replies = 0;
    box.reply = (at) => (at === step && replies++ === 0 ? reply : undefined);
    await pass(...broken);
  }
  await pass(COMMON, SPECIAL);
  expect([box.taken.length, await undelivered()]).toEqual([count, { email: 0 }]);
});

test.each([
  [
    'is not the gzip that it claims to be',
    (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end('ok'),
  ],
  ['has an unknown encoding', (response) => response.writeHead(200, { 'content-encoding': 'utf-8' }).end('ok')],
  ['never ends', (response) => response.writeHead(200, { 'content-length': 99 }).write('ok')],
])('a 2xx whose body %s is a delivery', async (_, answer) => {
  const hook = await receiver();
  const { pass } = await watched(hook);
  hook.answer = (_, response) => answer(response);
  expect((await pass(COMMON)).delivered).toBe(true);
  await pass(COMMON);
  expect(hook.taken).toHaveLength(1);
});

test('what overflows an outbox is told to the others', async () => {
  const [dead, live] = [await receiver(), await receiver()];
  const gate = await watched(dead, live);
  dead.answer = () => 500;
  const failure = (index) => ({
    kind: 'pass',
    subject: `s${index}`,
    severity: 'error',
    title: `no. ${index}`,
    lines: [],
  });
  for (const indices of [[...Array(100).keys()], [100]]) {
    await raiseAlerts(await gate.config(), systemClock(), { failures: indices.map(failure) as never });
    await gate.pass();
  }
  expect(await gate.undelivered()).toEqual({ webhook: 100, 'webhook#2': 0 });
  expect(live.taken.at(-1)).toMatchObject({
    id: 'undelivered:webhook',
    text: expect.stringMatching(/1 alert .*no\. 0$/s),
  });
});

describe('when the channels change', () => {
  /** The first has missed an alert and its recovery, and the second the recovery alone. */
  async function twoBehind() {
    const [first, second] = [await receiver(), await receiver()];
    const gate = await watched(first, second);
    first.answer = () => 500;
    await gate.pass(COMMON);
    second.answer = () => 500;
    await gate.pass();
    first.answer = second.answer = () => 200;
    second.taken.length = 0;
    return { ...gate, first, second };
  }
  const BOTH = [`failed:${COMMON} firing`, `failed:${COMMON} resolved`];

  test('the one that stays keeps its label and its backlog, and hears what went with the other', async () => {
    const { use, pass, second, undelivered } = await twoBehind();
    use(second.entry);
    await pass();
    await pass();
    expect(second.taken.map(brief)).toEqual([BOTH[1], 'configure:crawlgate event']);
    expect(second.taken[1].text).toMatch(/no longer has webhook\.\nIt never got 2 alerts:.*file refused/s);
    expect(await undelivered()).toEqual({ 'webhook#2': 0 });
  });

  test('each keeps its backlog in any order, and a new one gets none', async () => {
    const { use, pass, first, second } = await twoBehind();
    const added = await receiver();
    use(added.entry, { ...second.entry, changes: true }, first.entry);
    await pass();
    expect([first, second, added].map(({ taken }) => taken.map(brief))).toEqual([BOTH, [BOTH[1]], []]);
  });

  test('a corrected address gets the backlog', async () => {
    const { use, pass, second } = await twoBehind();
    const corrected = await receiver();
    use(second.entry, corrected.entry);
    await pass();
    expect([corrected, second].map(({ taken }) => taken.map(brief))).toEqual([BOTH, [BOTH[1]]]);
  });

  test('the removal of the last one under cron is in the log, once', async () => {
    const gate = await watched(await receiver());
    gate.use();
    expect((await gate.run()).stderr).toContain('alert channel removed. The configuration no longer has webhook.');
    expect((await gate.run()).stderr).toBe('');
  });
});

test.each([1, 2])('each channel gets what format %i had queued for it, as it was and in order', async (format) => {
  const hooks = { webhook: await receiver(), 'webhook#2': await receiver() };
  const gate = gateway({ alerts: Object.values(hooks).map(({ entry }) => entry) });
  cpSync(`test/fixtures/state-${format}/hub/state`, gate.stateDir, { recursive: true });
  const { outbox } = JSON.parse(readFileSync(join(gate.stateDir, 'alerts.json'), 'utf8'));
  await runPass(await gate.config(), systemClock);
  for (const [label, { taken }] of Object.entries(hooks)) {
    const queued = outbox[label].map(({ attempts: _, ...alert }) => alert);
    expect(queued.length).toBeGreaterThan(3);
    expect(taken.slice(0, queued.length)).toEqual(queued);
  }
});
