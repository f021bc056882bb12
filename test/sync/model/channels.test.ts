// Random runs of alert channels that fail, and that are added, removed and reordered.
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runPass } from '../../../src/sync/pass.js';
import { SAMPLE } from '../../support/feeds.js';
import { gateway } from '../../support/gateway.js';
import { serve } from '../../support/servers.js';
import { checkRuns, SEQUENCES, step } from './runs.js';

const SOURCE = 'common-crawlers';

/** `owed` has the changes made while it was configured, and `heard` the bodies that it took. */
async function receiver() {
  const hook = { url: '', reply: 200 as number | string, heard: [], owed: [], everOwed: [] };
  hook.url = await serve(async (request, response) => {
    const body = await text(request);
    if (hook.reply === 'reset') return void request.socket.resetAndDestroy();
    if (hook.reply === 200) hook.heard.push(body);
    response.writeHead(Number(hook.reply)).end();
  });
  return hook;
}

async function pass({ gate, configured }) {
  gate.configure({
    exporters: [{ type: 'json' }],
    alerts: configured.map(({ url }) => ({ type: 'webhook', url, changes: true })),
  });
  return (await runPass(await gate.config(), () => new Date().toISOString())).outcome.sources[SOURCE];
}

async function change(world) {
  world.feed.push(`66.249.${world.feed.length}.0/27`);
  world.gate.publish({ [SOURCE]: world.feed });
  const digest = (await pass(world)).digest.slice(0, 12);
  world.changes.push(digest);
  for (const hook of world.configured) for (const list of [hook.owed, hook.everOwed]) list.push(digest);
}

const index = fc.nat(2);

const STEPS = [
  fc.constant(step('change', change)),
  fc.constant(step('change', change)),
  fc.constant(step('pass', pass)),
  fc.tuple(index, fc.constantFrom(200, 401, 429, 500, 'reset')).map(([at, reply]) =>
    step(`${at} replies ${reply}`, ({ hooks }) => {
      hooks[at].reply = reply;
    }),
  ),
  index.map((at) =>
    step(`add or remove ${at}, pass`, async (world) => {
      const hook = world.hooks[at];
      const others = world.configured.filter((other) => other !== hook);
      const isRemoved = others.length < world.configured.length;
      const loses = isRemoved && hook.owed.some((digest) => !hook.heard.join().includes(digest));
      world.configured = isRemoved ? others : [hook, ...others];
      hook.owed = [];
      const working = others.filter(({ reply }) => reply === 200);
      const counts = working.map(({ heard }) => heard.length);
      await pass(world);
      for (const [which, { heard }] of loses ? working.entries() : [])
        expect(heard.slice(counts[which]).join(), 'a backlog went untold').toContain('It never got');
    }),
  ),
  fc.constant(
    step('reorder, pass', (world) => {
      world.configured.reverse();
      return pass(world);
    }),
  ),
];

async function start() {
  const hooks = await Promise.all([receiver(), receiver(), receiver()]);
  const world = { gate: gateway(), hooks, configured: hooks.slice(0, 2), feed: [...SAMPLE[SOURCE]], changes: [] };
  await pass(world);
  return world;
}

async function finish(world) {
  for (const hook of world.hooks) hook.reply = 200;
  await pass(world);
  for (const { heard, owed, everOwed } of world.hooks) {
    const changes = heard.filter((body) => JSON.parse(body).kind === 'change').join();
    const told = world.changes.filter((digest) => changes.includes(`${digest} is in force`));
    expect(told, 'an alert was lost').toEqual(expect.arrayContaining(owed));
    expect(everOwed, "it got another channel's backlog").toEqual(expect.arrayContaining(told));
  }
}

test(
  'no run of failing and changing channels loses an alert, or sends it astray',
  { timeout: SEQUENCES * 120_000 },
  () => checkRuns(STEPS, start, finish),
);
