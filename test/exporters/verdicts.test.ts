import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DAY, HOUR } from '../../src/base/time.js';
import { SAMPLE } from '../support/feeds.js';
import { GOOGLEBOT } from '../support/logs.js';
import { needs } from '../support/needs.js';
import { freePort } from '../support/servers.js';
import { PROGRAMS, request, startServer, verdictSite } from '../support/web-servers.js';
import { CRAWLER, laptop, STRANGER } from '../tools/verify/support.js';
import { iso, oddHeaders, sync, variedGateway } from './verdict-cases.js';

describe.each(Object.keys(PROGRAMS))('%s', (name) => {
  needs(PROGRAMS[name], 'curl');
  const type = `${name}-verdict`;

  /** The server with the gateway's files. It gives the verdict on a request. */
  async function serve(gate) {
    const port = await freePort();
    gate.save('page', 'hello');
    await startServer(name, verdictSite(name, port, gate.dir, join(gate.stateDir, 'out', type)), port);
    return async (asked) => {
      const { headers } = await request(port, asked);
      expect(headers.vary ?? '').not.toMatch(/agent/i);
      return headers.verdict || undefined;
    };
  }

  test('agrees with the library on 2,000 pairs of address and agent, and finds its claim in any text', async () => {
    const { gate, verifier, pairs } = await variedGateway(type);
    const ask = await serve(gate);
    const { tokens, texts } = oddHeaders();
    const reasons = new Set();
    for (const pair of [...pairs, ...tokens.map((agent) => ({ address: STRANGER, agent }))]) {
      const { verdict, reason = 'no claim' } = (await verifier.verify(pair)) ?? {};
      expect(await ask(pair), JSON.stringify(pair)).toBe(verdict);
      reasons.add(reason === 'listed' ? verdict : reason);
    }
    expect([...reasons].sort().join()).toBe(
      'customer,dns-needed,genuine,held,no claim,no-proof,partial-proof,private,proxy,ranges-stale,robots-txt,source-off,unlisted',
    );
    for (const agent of texts) {
      const { verdict } = (await verifier.verify({ address: CRAWLER, agent })) ?? {};
      expect(name === 'caddy' ? [verdict, 'unknown'] : [verdict], agent).toContain(
        await ask({ address: CRAWLER, agent }),
      );
    }
  });

  test.each([
    [18, 'fake'],
    [21, 'unknown'],
  ])('with files that are %i days old, calls a stranger %s, and still knows a crawler', async (days, verdict) => {
    const gate = laptop({ exporters: [{ type }], sources: { bingbot: {} } });
    const then = iso(Date.now() - days * DAY);
    gate.publish({ ...SAMPLE, bingbot: ['157.55.39.0/24'] }, then);
    await sync(gate, then);
    const ask = await serve(gate);
    for (const agent of [GOOGLEBOT, 'bingbot']) expect(await ask({ address: STRANGER, agent })).toBe(verdict);
    expect(await ask({ address: CRAWLER, agent: GOOGLEBOT })).toBe('genuine');
  });

  test('starts before any source has a snapshot, and calls nobody fake', async () => {
    const gate = laptop({ exporters: [{ type }], from: 'nowhere' });
    await sync(gate);
    expect(await (await serve(gate))({ address: STRANGER, agent: GOOGLEBOT })).toBe('unknown');
  });
});

test('while the ranges stay the same, the file changes once a day', async () => {
  const gate = laptop({ exporters: [{ type: 'nginx-verdict' }], sources: { bingbot: {} } });
  const versions = new Set();
  for (let hours = 0; hours < 48; hours += 4) {
    const time = iso(Date.parse('2026-08-20T00:17:00Z') + hours * HOUR);
    gate.publish({ ...SAMPLE, bingbot: ['157.55.39.0/24'] }, time);
    await sync(gate, time);
    versions.add(gate.out('nginx-verdict/verdict.conf'));
  }
  expect(versions.size).toBe(2);
});
