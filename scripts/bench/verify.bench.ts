import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { grouped, plural } from '../../src/base/text.js';
import { seeded } from '../../test/support/logs.js';
import { CLI } from '../../test/support/machine.js';
import { realGateway } from '../../test/support/ranges.js';
import { type Contender, execute, race } from './harness.js';

export const needs = ['data', 'grepcidr'];

export default async function run(): Promise<void> {
  const { dir, stateDir, prefixes } = await realGateway();
  const save = (name: string, lines: string[]): void => writeFileSync(join(dir, name), `${lines.join('\n')}\n`);
  const crawlgate = `'${process.execPath}' '${CLI}' --state-dir '${stateDir}'`;
  const contender = (name: string, script: string, check: (output: string) => void): Contender => ({
    name,
    run: () => execute(['sh', '-c', `${script} > out.txt`], { cwd: dir }, [0, 4]),
    check: () => check(readFileSync(join(dir, 'out.txt'), 'utf8')),
  });
  const start = contender('node -e 0, the floor', `'${process.execPath}' -e 0`, () => {});
  const all = Object.values(prefixes).flat();
  save('ranges.txt', all);

  // A fifth of the addresses are listed, and a tenth of the others are IPv6.
  const random = seeded(3);
  const listed = (): string =>
    all[random(all.length)].replace(/(\d*)\/\d+$/, (_, last) => String(Number(last) + random(2)));
  const stranger = (): string =>
    random(10) === 0
      ? `2a02:${(1 + random(65535)).toString(16)}::${(1 + random(65535)).toString(16)}`
      : `${[45, 58, 66, 121, 185, 211][random(6)]}.${random(256)}.${random(256)}.${random(256)}`;
  for (const count of [2, 1_000_000]) {
    save(
      'addresses.txt',
      Array.from({ length: count }, (_, index) => (index % 5 === 0 ? listed() : stranger())),
    );
    let expected: string | undefined;
    const agree = (fakes: string[] | null): void => {
      expected ??= fakes?.join();
      assert.ok(fakes && fakes.join() === expected, 'the contenders disagree on the fakes');
    };
    const verify = `${crawlgate} verify --no-dns --agent Googlebot < addresses.txt`;
    const contenders = [
      contender('crawlgate verify', verify, (output) => agree(output.match(/^\S+(?= +fake )/gm))),
      contender('crawlgate verify --json', `${verify} --json`, (output) =>
        agree(output.match(/(?<="address":")[^"]+(?=","verdict":"fake")/g)),
      ),
      contender('grepcidr, the fakes alone', 'grepcidr -v -f ranges.txt addresses.txt', (output) =>
        agree(output.match(/^\S+/gm)),
      ),
      start,
    ];
    await race(`verify --no-dns: ${plural(count, 'address', 'addresses')}`, contenders, 5);
  }

  // The published list but for its first prefix, and then the same with nine strangers for each entry.
  const kept = [...prefixes['common-crawlers'].slice(1), ...prefixes['special-crawlers']];
  for (const extra of [0, kept.length * 9]) {
    const strangers = Array.from({ length: extra }, (_, index) => `45.${index >> 8}.${index & 255}.0/25`);
    const rows = [...kept, ...strangers].map((entry, index) => `${index + 1},${entry},"crawler, by request"`);
    save('allowlist.csv', ['No,IP range,Note', ...rows]);
    const compare = contender('crawlgate compare', `${crawlgate} compare --json allowlist.csv`, (output) => {
      const found = JSON.parse(output);
      assert.deepEqual([found.missing, found.extra.length], [[prefixes['common-crawlers'][0]], extra]);
    });
    await race(`compare: a CSV of ${grouped(rows.length)} entries`, [compare, start], 5);
  }
}
