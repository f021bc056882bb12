import { expect, test } from 'vitest';
import { googleHistory } from '../support/google-history.js';
import { needs } from '../support/needs.js';
import { timeline } from '../support/timeline.js';

needs('data');

test("of Google's 155 real changes, the 7 that entered a new network are held, and no other", {
  timeout: 180_000,
}, async () => {
  const history = googleHistory();
  const held = [];
  let changes = 0;
  for (const source of new Set(history.map((file) => file.source))) {
    const line = await timeline(source);
    for (const { time, feed } of history.filter((file) => file.source === source)) {
      line.wait(time);
      const { status, digest } = await line.pass(feed);
      expect(status).toMatch(/^(new|changed|held)$/);
      if (status !== 'new') changes++;
      if (status !== 'held') continue;
      held.push(`${source} ${time.slice(0, 10)}`);
      await line.approve(digest);
    }
  }
  expect(changes).toBe(155);
  expect(held.sort()).toEqual([
    'common-crawlers 2022-10-19',
    'common-crawlers 2022-11-23',
    'common-crawlers 2023-03-07',
    'common-crawlers 2023-04-25',
    'special-crawlers 2024-06-11',
    'user-triggered-fetchers 2024-05-28',
    'user-triggered-fetchers-google 2026-07-28',
  ]);
});
