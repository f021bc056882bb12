import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { assignLabels } from '../../src/alerts/labels.js';
import { systemClock } from '../../src/base/time.js';
import { forget } from '../../src/sync/forget.js';
import { runPass } from '../../src/sync/pass.js';
import { gateway } from '../support/gateway.js';
import { webhook } from '../support/servers.js';

test.each([
  ['a b', 'text text#2'],
  ['b', 'text#2'],
  ['b a', 'text#2 text'],
  ['c a b', 'text#3 text text#2'],
  ['a c', 'text text#2'],
  ['c d e', 'text text#2 text#3'],
])('after a and b, the entries %s are %s', (identities, labels) => {
  const entries = identities.split(' ').map((identity) => ({ label: 'text', identity }));
  const assigned = assignLabels(entries, ({ identity }) => identity, { json: 'c', text: 'a', 'text#2': 'b' });
  expect(assigned.map(({ label }) => label).join(' ')).toBe(labels);
});

test('a failing exporter does not recover, or pass for its twin, when that is removed', async () => {
  const hook = await webhook();
  const gate = gateway();
  const [first, second] = ['first', 'blocked/second'].map((dir) => ({ type: 'text', dir }));
  const pass = async (...exporters) => {
    gate.configure({ exporters, alerts: [{ type: 'webhook', url: hook.url }] });
    await runPass(await gate.config(), systemClock);
    return hook.received.splice(0).flatMap(({ id, status }) => (status === 'event' ? [] : `${id} ${status}`));
  };
  writeFileSync(join(gate.dir, 'blocked'), '');
  expect(await pass(first, second)).toEqual(['exporter:text#2 firing']);
  expect(await pass(second)).toEqual(['abandoned:text firing']);
  await forget(await gate.config(), systemClock, 'text');
  expect(await pass(second)).toEqual(['abandoned:text resolved']);
  rmSync(join(gate.dir, 'blocked'));
  expect(await pass(second)).toEqual(['exporter:text#2 resolved']);
});
