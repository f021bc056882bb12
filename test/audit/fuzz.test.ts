import fc from 'fast-check';
import { expect, test } from 'vitest';
import { eachHit } from '../../src/audit/scan/batch.js';
import { Scanner } from '../../src/audit/scan/scanner.js';
import { AGENTS } from '../../src/sources/agents.js';
import { claimOf } from '../../src/verdict/claim.js';
import { caddyJson, combined, FIREFOX, nginxJson } from '../support/logs.js';

const RUNS = { seed: 5, numRuns: 1000 };
const scanner = new Scanner(AGENTS.map(({ operator }) => operator));

function scan(text: string, chunk = 65_536) {
  const bytes = Buffer.from(text, 'latin1');
  scanner.begin(true);
  for (let at = 0; at < bytes.length; at += chunk) scanner.blocks.write(bytes.subarray(at, at + chunk));
  scanner.blocks.end();
  const [batch, hits] = [scanner.take(), []];
  eachHit(batch, ({ client, claim, time, status }) => hits.push([client, claim.token, time, status]));
  return { ...batch, hits };
}

const token = fc.mixedCase(fc.constantFrom(...AGENTS.map((agent) => agent.token)));
const noise = fc.string({ unit: fc.constantFrom(...' /;()-_.,a1[]{}', 'like ', '\xff'), maxLength: 8 });
const header = fc.tuple(noise, fc.oneof(token, fc.constant(FIREFOX)), noise).map((parts) => parts.join(''));
const visit = fc.record({
  client: fc.oneof(fc.ipV4(), fc.ipV6()),
  agent: header,
  referrer: header,
  path: header,
  status: fc.integer({ min: 100, max: 599 }),
  time: fc.integer({ min: 1.7e9, max: 2e9 }).map((seconds) => seconds * 1000),
});
const format = fc.constantFrom(combined, nginxJson, caddyJson);

test('a scan finds exactly the claims, in any format, letter case, alignment and size of chunk', () => {
  const entries = fc.array(fc.tuple(visit, format), { maxLength: 8 });
  const property = fc.property(entries, fc.integer({ min: 1, max: 999 }), (lines, chunk) => {
    const found = scan(lines.map(([each, write]) => write(each)).join('\n'), chunk);
    const hits = lines.flatMap(([{ client, agent, time, status }]) =>
      claimOf(agent) ? [[client, claimOf(agent).token, time, status]] : [],
    );
    expect(found).toMatchObject({ hits, lines: lines.length, unparsed: 0 });
  });
  fc.assert(property, RUNS);
});

test("a line cut anywhere, with the next written on to it, never gives one client the other's claim", () => {
  const property = fc.property(visit, format, (second, write) => {
    const first = write({ client: '45.0.0.1', agent: FIREFOX, time: second.time });
    const joined = Array.from(first, (_, length) => first.slice(0, length) + write(second));
    expect(scan(joined.join('\n')).hits.filter(([client]) => client === '45.0.0.1')).toEqual([]);
  });
  fc.assert(property, { ...RUNS, numRuns: 100 });
});

test('damage to one line never throws, and never costs the next its claim', () => {
  const damage = fc.array(
    fc.tuple(fc.nat(300), fc.nat(20), fc.string({ unit: fc.constantFrom(...'"\\[]{}:, \0\r\xff9x') })),
  );
  const property = fc.property(visit, format, damage, (each, write, edits) => {
    const line = edits.reduce((text, [at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut), write(each));
    const { hits, lines } = scan(`${line}\n${write({ client: '45.0.0.1', time: each.time })}`);
    expect([lines, hits.at(-1)]).toEqual([2, ['45.0.0.1', 'Googlebot', each.time, 200]]);
  });
  fc.assert(property, RUNS);
});
