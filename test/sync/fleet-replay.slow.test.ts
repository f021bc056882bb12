import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { between, DAY, dayOf, HOUR } from '../../src/base/time.js';
import { listsAt } from '../../src/history/lookup.js';
import { timelineOf } from '../../src/history/periods.js';
import { makeReport } from '../../src/history/report.js';
import { snapshotReader } from '../../src/state/snapshots.js';
import { sourceHistory } from '../../src/state/source-history.js';
import { readState } from '../../src/state/state.js';
import { approve, rollBack } from '../../src/sync/override.js';
import { runPass } from '../../src/sync/pass.js';
import { block, SAMPLE } from '../support/feeds.js';
import { gateway } from '../support/gateway.js';
import { googleHistory } from '../support/google-history.js';
import { needs } from '../support/needs.js';

const later = (time, milliseconds) => new Date(Date.parse(time) + milliseconds).toISOString();

/** Two years in which three files appear and grow, one every week. Each enters a new network once. */
function madeUpHistory() {
  const sources = Object.keys(SAMPLE).slice(0, 3);
  return Array.from({ length: 100 }, (_, week) => {
    const source = sources[week < 10 ? 0 : week % 3];
    const growth = block(`66.${249 + sources.indexOf(source)}`, `490${sources.indexOf(source)}`, 100 + week);
    const feed =
      week < 40 + 20 * sources.indexOf(source) ? growth : [...growth, `64.233.${sources.indexOf(source)}.0/27`];
    return { source, feed, time: later('2024-01-01T09:00:00.000Z', week * 7 * DAY) };
  });
}

/** One step for each day of a history, with the settings that turn off the files still to come. */
function publishingDays(history) {
  return [...new Set(history.map(({ time }) => dayOf(time)))].map((day) => {
    const files = history.filter(({ time }) => dayOf(time) === day);
    const { time } = files.at(-1);
    const published = [...new Set(history.filter((file) => file.time <= time).map(({ source }) => source))];
    const sources = Object.fromEntries(
      Object.keys(SAMPLE).map((name) => [name, { enabled: published.includes(name) }]),
    );
    return { time, files, published, sources };
  });
}

/** Runs a pass, and gives the changes that it holds. */
async function pass(config, time) {
  const results = Object.entries((await runPass(config, () => time)).outcome.sources);
  expect(results.filter(([, { status }]) => status === 'failed')).toEqual([]);
  return results.filter(([, { status }]) => status === 'held').map(([source, { digest }]) => ({ source, digest }));
}

async function replayInFleet(history, expected) {
  const hub = gateway();
  const keys = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const [keyFile, fromKeyFile] = [join(hub.dir, 'hub.key'), join(hub.dir, 'hub.pub')];
  writeFileSync(keyFile, keys.privateKey.export({ type: 'pkcs8', format: 'pem' }), { mode: 0o600 });
  writeFileSync(fromKeyFile, keys.publicKey.export({ type: 'spki', format: 'pem' }));
  const from = join(hub.stateDir, 'out/mirror');
  const fleet = [0, 30, 90].map((days) => ({ ...gateway(), days, updated: '2000-01-01' }));

  const steps = publishingDays(history);
  let approvals = 0;
  for (const step of steps) {
    const { time, files, sources } = step;
    hub.configure({ sources, exporters: [{ type: 'json' }, { type: 'mirror', keyFile }] });
    for (const file of files) hub.publish({ [file.source]: file.feed }, file.time);
    const config = await hub.config();
    for (const { source, digest } of await pass(config, time)) {
      await approve(config, () => time, source, digest, { by: 'Network team', reason: `CHG-${++approvals}` });
    }
    for (const gate of fleet) {
      if (between(gate.updated, time) < gate.days * DAY && step !== steps.at(-1)) continue;
      gate.configure({ sources, from, fromKeyFile, exporters: [{ type: 'json' }] });
      expect(await pass(await gate.config(), time), `every ${gate.days} days, at ${time}`).toEqual([]);
      expect(gate.out('json/ranges.json')).toBe(hub.out('json/ranges.json'));
      gate.updated = time;
    }
  }

  expect(approvals).toBe(expected);
  for (const gate of fleet) {
    const { decisions } = makeReport(await gate.config(), {}, gate.updated).history;
    const reasons = decisions.map(({ atHub, reason }) => atHub && reason);
    expect(gate.updated).toBe(steps.at(-1).time);
    expect(reasons.sort(), `every ${gate.days} days`).toEqual(
      Array.from({ length: expected }, (_, index) => `CHG-${index + 1}`),
    );
  }
}

test('a fleet needs each approval once, at the hub, and every gateway ends equal to it', { timeout: 180_000 }, () =>
  replayInFleet(madeUpHistory(), 3),
);

describe("with Google's real history", () => {
  needs('data');

  test('a fleet needs 7 approvals', { timeout: 180_000 }, () => replayInFleet(googleHistory(), 7));
});

test('at any time in a history, with rollbacks and redefined lists, history --at gives what had been exported', {
  timeout: 180_000,
}, async () => {
  let seed = 20211110;
  const random = () => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647;
  };
  const some = (items) => items.filter((_, index) => index === 0 || random() < 0.5);
  const hub = gateway();
  const exported = [];
  const note = (time) => exported.push({ time, lists: JSON.parse(hub.out('json/ranges.json')).lists });
  let [lists, wanted, config] = [{}, undefined, undefined];

  for (const { time, files, published, sources } of publishingDays(madeUpHistory())) {
    if (random() < 0.2) {
      lists = { google_crawlers: some(published), ...(random() < 0.6 && { partners: some(published.toReversed()) }) };
      wanted = random() < 0.5 ? undefined : some(Object.keys(lists).reverse());
    }
    hub.configure({ sources, lists, exporters: [{ type: 'json', lists: wanted }] });
    for (const file of files) hub.publish({ [file.source]: file.feed }, file.time);
    config = await hub.config();
    const held = await pass(config, time);
    note(time);
    for (const { source, digest } of held) await approve(config, () => later(time, HOUR), source, digest);
    note(later(time, HOUR));
    const [{ source }] = files;
    if (random() < 0.15 && sourceHistory(readState(config).entries, source).stack.length > 1) {
      await rollBack(config, () => later(time, 2 * HOUR), source);
      note(later(time, 2 * HOUR));
    }
  }

  const { entries } = readState(config);
  const count = (wanted) => entries.filter(({ action }) => action === wanted).length;
  expect(Math.min(count('rollback'), count('configure'))).toBeGreaterThan(8);
  const [first, last] = [exported[0].time, exported.at(-1).time];
  const [timeline, read] = [timelineOf(readState(config), last), snapshotReader(config)];
  const expected = (time) => exported.findLast((record) => record.time <= time).lists;
  const anywhere = Array.from({ length: 60 }, () => later(first, Math.floor(random() * between(first, last))));
  const edges = entries
    .filter(({ action, time }) => ['rollback', 'configure', 'approve'].includes(action) && time > first)
    .flatMap(({ time }) => [later(time, -1), time]);
  for (const time of [...anywhere, ...edges]) {
    expect(listsAt(timeline, time, read).lists, time).toEqual(expected(time));
  }
  expect((await hub.json('history', '--at', anywhere[0])).data.lists).toEqual(expected(anywhere[0]));
});
