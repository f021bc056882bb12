import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { feedText, SAMPLE } from '../support/feeds.js';
import { gateway } from '../support/gateway.js';
import { timeline } from '../support/timeline.js';

const BASE = SAMPLE['common-crawlers'];

test('a mirror follows creationTime forwards, byte for byte, takes nothing held, and the state does not grow', async () => {
  const line = await timeline('common-crawlers', {}, { exporters: [{ type: 'mirror' }] });
  let newest = '';
  for (let day = 0; day < 6; day++) {
    line.wait(1);
    newest = ` ${feedText(BASE, line.clock())}\r\n`;
    await line.pass(newest);
    expect(line.out('mirror/common-crawlers.json')).toBe(newest);
  }
  expect(readdirSync(join(line.stateDir, 'files'))).toHaveLength(3);
  await line.pass(BASE, '2027-01-02T00:00:00.000Z');
  await line.pass(BASE.slice(20));
  await line.pass('<html>');
  expect(line.out('mirror/common-crawlers.json')).toBe(newest);
});

test('another gateway reads the mirror through its own guard', async () => {
  const outer = gateway({ exporters: [{ type: 'mirror', dir: 'usb' }, { type: 'json' }] });
  const inner = gateway({ from: join(outer.dir, 'usb') });
  await outer.run();
  await inner.run();
  expect(inner.out('json/ranges.json')).toBe(outer.out('json/ranges.json'));
  outer.publish({ 'common-crawlers': BASE.slice(20) });
  const { digest } = (await outer.json()).data.sources['common-crawlers'];
  await outer.run('approve', 'common-crawlers', digest);
  expect(readFileSync(join(outer.dir, 'usb/common-crawlers.json'))).toEqual(
    readFileSync(join(outer.feeds, 'common-crawlers.json')),
  );
  expect((await inner.json()).data.sources['common-crawlers']).toMatchObject({ status: 'held', digest });
});
