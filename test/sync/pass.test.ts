import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { SAMPLE } from '../support/feeds.js';
import { gateway } from '../support/gateway.js';
import { namespace } from '../support/host.js';

test('a first sync exports every list', async () => {
  const gate = gateway({}, await namespace());
  const { exitCode, data } = await gate.json('sync');
  expect(exitCode).toBe(0);
  const digest = createHash('sha256')
    .update(`${SAMPLE['common-crawlers'].join('\n')}\n`)
    .digest('hex');
  expect(data.sources['common-crawlers']).toMatchObject({ status: 'new', digest });
});
