import { DAY } from '../../src/base/time.js';
import { approve } from '../../src/sync/override.js';
import { runPass } from '../../src/sync/pass.js';
import { SAMPLE } from './feeds.js';
import { gateway } from './gateway.js';

const OFF = Object.fromEntries(Object.keys(SAMPLE).map((name) => [name, { enabled: false }]));

/** One source, synced in this process on a clock that the test sets. */
export async function timeline(source = 'common-crawlers', changes = {}, settings = {}) {
  const gate = gateway({ sources: { ...OFF, [source]: changes }, exporters: [{ type: 'json' }], ...settings });
  const config = await gate.config();
  let now = '2027-01-01T00:00:00.000Z';
  const clock = () => now;
  return {
    ...gate,
    config,
    clock,
    /** Moves the clock: by so many days, or to a time. */
    wait(step: number | string) {
      now = typeof step === 'string' ? step : new Date(Date.parse(now) + step * DAY).toISOString();
    },
    /** Publishes a file, dated now unless told otherwise, and runs a pass. */
    async pass(feed, created = now) {
      gate.publish({ [source]: feed }, created);
      return (await runPass(config, clock)).outcome.sources[source];
    },
    approve: (digest: string) => approve(config, clock, source, digest),
  };
}
