import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { coverageOf } from '../../src/base/ip/prefix.js';
import { subtract } from '../../src/base/ip/ranges.js';
import { resolveSources } from '../../src/config/sources.js';
import { MANIFEST, parseManifest, SIGNATURE, signManifest, verifyManifest } from '../../src/sources/manifest.js';
import { readMirrored, readOwn, readPublished } from '../../src/sources/read.js';
import { toSource } from '../../src/sources/source.js';
import { tempDir } from '../support/cleanup.js';

const NOW = '2027-01-01T00:00:00.000Z';
const RUNS = { seed: 3, numRuns: 400 };

const address = fc.constantFrom('45.1.0.0/24', '45.1.1.7', '46.2.0.0/16', '2a01:1::/48', '2A01:2::1', '10.0.0.1');
const mark = fc.constantFrom(...',"# \t/-:.019', '\r\n', '\r', '\n', '\ufeff', '\xa0', 'KR', '');
const entry = fc.oneof(
  { arbitrary: address, weight: 4 },
  fc.tuple(mark, address, mark).map((parts) => parts.join('')),
);
const lines = fc.array(fc.tuple(entry, fc.constantFrom('\n', '\r\n', ',KR,,,\n', ' # 47.0.0.1\n')), { maxLength: 4 });
const json = fc.record({ a: fc.array(fc.oneof({ arbitrary: entry, weight: 9 }, fc.jsonValue()), { maxLength: 3 }) });

/** What the feed admits beyond the words of the text, its comments aside. */
function invented(feed, text) {
  const words = text
    .replace(/# 47.*/g, '')
    .replace(/\\[nrt]/g, ' ')
    .match(/[\da-f.:/-]+/gi);
  return subtract(feed.addresses, coverageOf(words ?? []));
}

/** A refusal is in our own words, which a TypeError or a RangeError is not. */
function expectRefusal(error) {
  expect(error.cause?.name ?? error.name, error.message).toBe('Error');
}

test.each([
  ['a plain list', {}, lines.map((rows) => rows.flat().join(''))],
  ['a geofeed', { format: 'geofeed' }, lines.map((rows) => rows.flat().join(''))],
  ...['$.a', '$.a[*]'].map((select) => [select, { select }, json.map((value) => JSON.stringify(value))]),
])('%s gives only addresses that the file has, and the same again from a mirror', async (_, settings, texts) => {
  const source = toSource('any', { url: 'https://a.example', ...settings });
  let read = 0;
  const property = fc.asyncProperty(texts, async (text) => {
    const feed = await readPublished(source, [{ origin: 'file', body: Buffer.from(text) }], NOW).catch(expectRefusal);
    if (!feed) return;
    read++;
    expect(invented(feed, text)).toEqual([]);
    expect((await readMirrored(source, { origin: 'hub', body: feed.bytes }, NOW)).digest).toBe(feed.digest);
  });
  await fc.assert(property, RUNS);
  expect(read).toBeGreaterThan(20);
});

test('addresses give only what was typed', async () => {
  const range = fc.tuple(address, address).map((ends) => ends.join('-'));
  let read = 0;
  const property = fc.asyncProperty(fc.array(fc.oneof(entry, range), { maxLength: 3 }), async (addresses) => {
    if (!(await resolveSources({ office: { addresses } }, []).catch(expectRefusal))) return;
    read++;
    expect(invented(readOwn(addresses), addresses.join(' '))).toEqual([]);
  });
  await fc.assert(property, RUNS);
  expect(read).toBeGreaterThan(20);
});

test('a manifest or a signature with any byte changed is refused', () => {
  const keys = Object.entries(generateKeyPairSync('ec', { namedCurve: 'P-256' })).map(([name, key]) => {
    const path = join(tempDir(), name);
    writeFileSync(path, key.export({ type: key.type === 'public' ? 'spki' : 'pkcs8', format: 'pem' }), { mode: 0o600 });
    return [name, path];
  });
  const { publicKey, privateKey } = Object.fromEntries(keys);
  const manifest = { schemaVersion: 1, issued: NOW, hub: 'hub', sources: {} };
  const signed = signManifest(manifest, privateKey);
  const verify = (files) => verifyManifest(files[MANIFEST], files[SIGNATURE], [publicKey]);
  expect(verify(signed)).toEqual(manifest);
  const change = [fc.constantFrom(MANIFEST, SIGNATURE), fc.nat(), fc.integer({ min: 1, max: 255 })];
  const property = fc.property(...change, (name, at, bits) => {
    const bytes = Buffer.from(signed[name]);
    bytes[at % bytes.length] ^= bits;
    expect(() => parseManifest(bytes)).not.toThrow();
    expect(() => verify({ ...signed, [name]: bytes })).toThrow('is not good');
  });
  fc.assert(property, RUNS);
});
