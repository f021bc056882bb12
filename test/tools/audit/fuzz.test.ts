import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatAddress } from '../../../src/base/ip/address.js';
import { AGENTS } from '../../../src/catalogue/agents.js';
import { addText, addTop, listTop } from '../../../src/tools/audit/tally/top.js';
import { claimOf } from '../../../src/verdict/claim.js';
import { keyOf, parseClient } from '../../../src/verdict/client.js';
import { caddyJson, combined, FIREFOX, nginxJson } from '../../support/logs.js';
import { scanned } from './support.js';

const RUNS = { seed: 5, numRuns: 300 };

const token = fc.mixedCase(fc.constantFrom(...AGENTS.map((agent) => agent.token)));
const noise = fc.string({ unit: fc.constantFrom(...' /;()-_.,a1[]{}', 'like ', '\xff'), maxLength: 8 });
const header = fc.tuple(noise, fc.oneof(token, fc.constant(FIREFOX)), noise).map((parts) => parts.join(''));
const visit = fc.record({
  client: fc.oneof(fc.ipV4(), fc.ipV6()),
  agent: header,
  referrer: header,
  path: header,
  status: fc.integer({ min: 500, max: 599 }),
  time: fc.integer({ min: 1.7e9, max: 2e9 }).map((seconds) => seconds * 1000),
});
const format = fc.constantFrom(combined, nginxJson, caddyJson);

test('a scan finds exactly the claims, in any format, letter case, alignment and size of chunk', () => {
  const entries = fc.uniqueArray(fc.tuple(visit, format), { maxLength: 12, selector: ([{ status }]) => status });
  const property = fc.property(entries, fc.integer({ min: 1, max: 999 }), (lines, chunk) => {
    const found = scanned(lines.map(([each, write]) => write(each)).join('\n'), { chunk });
    const rows = lines.flatMap(([{ client, agent, time, status }]) =>
      claimOf(agent)
        ? { client: formatAddress(parseClient(client)), claim: claimOf(agent).token, time, refusal: status }
        : [],
    );
    expect(found).toMatchObject({ rows, lines: lines.length, unparsed: 0 });
  });
  fc.assert(property, RUNS);
});

test('every token is found at every alignment, whichever of its trigrams the start of the log makes common', () => {
  const common = fc.array(token.chain((text) => fc.nat(text.length).map((at) => `${text} `.slice(at, at + 3))));
  const property = fc.property(common, fc.constantFrom('', '/1.0', ';', '\xe9', ')'), (trigrams, after) => {
    const start = combined({ client: '45.0.0.1', agent: FIREFOX, referrer: trigrams.join('0').repeat(3) });
    const claims = AGENTS.flatMap(({ token: name }) =>
      ['', '(', '((', '((('].map((before) => `${before}${name}${after}`).filter(claimOf),
    );
    const lines = claims.map((agent) => combined({ client: '45.0.0.2', agent }));
    expect(claims.length).toBeGreaterThan(100);
    expect(scanned([start, ...lines].join('\n')).claims).toBe(claims.length);
  });
  fc.assert(property, { ...RUNS, numRuns: 40 });
});

test("a line cut anywhere, with the next written on to it, never gives one client the other's claim", () => {
  const property = fc.property(visit, format, (second, write) => {
    const first = write({ client: '45.0.0.1', agent: FIREFOX, time: second.time });
    const joined = Array.from(first, (_, length) => first.slice(0, length) + write(second));
    expect(scanned(joined.join('\n')).rows.filter(({ client, doubt }) => client === '45.0.0.1' && !doubt)).toEqual([]);
  });
  fc.assert(property, { ...RUNS, numRuns: 40 });
});

test('damage to one line never throws, and never costs the next its claim', () => {
  const damage = fc.array(
    fc.tuple(fc.nat(300), fc.nat(20), fc.string({ unit: fc.constantFrom(...'"\\[]{}:, \0\r\xff9x') })),
  );
  const property = fc.property(visit, format, damage, (each, write, edits) => {
    const line = edits.reduce((text, [at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut), write(each));
    const { rows, lines } = scanned(`${line}\n${write({ client: '45.0.0.1', time: each.time })}`);
    expect([lines, rows.at(-1)]).toMatchObject([2, { client: '45.0.0.1', claim: 'Googlebot', time: each.time }]);
  });
  fc.assert(property, RUNS);
});

test('a text that makes up more than a sixth is kept, however the texts are split between threads', () => {
  const texts = fc.array(fc.oneof(fc.constantFrom('a', 'b'), fc.nat(50).map(String)), { maxLength: 80, size: 'max' });
  const topOf = (list) => list.reduce((top, text, before) => addText(top, before, text, 1), undefined);
  const property = fc.property(texts, texts, (one, other) => {
    const all = [...one, ...other];
    const frequent = all.filter((text) => all.filter((each) => each === text).length > all.length / 6);
    expect(listTop(addTop(topOf(one), one.length, topOf(other), other.length))).toEqual(
      expect.arrayContaining(frequent),
    );
  });
  fc.assert(property, RUNS);
});

test.each([3900, 25_000])('JSON nested %i deep does not end the scan', (depth) => {
  const nested = '['.repeat(depth) + ']'.repeat(depth);
  const lines = [`{"ip":"45.0.0.1","ua":"Googlebot","body":${nested}}`, `{"ip":${nested},"ua":"Googlebot"}`];
  expect(scanned(lines.join('\n'))).toMatchObject({ rows: [{ client: '45.0.0.1' }], unparsed: 1 });
});

test('addresses that differ only in their networks get keys that differ in their low bits', () => {
  const hosts = Array.from({ length: 100 }, (_, n) => [`2001:db8:${n}::1`, `2001:db9:0:${n}::${n}`]).flat();
  expect(new Set(hosts.map((text) => BigInt.asUintN(64, keyOf(parseClient(text))))).size).toBe(200);
});
