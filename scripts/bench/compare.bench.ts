import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { grouped } from '../../src/base/text.js';
import { tempDir } from '../../test/support/cleanup.js';
import { CLI, LATEST } from '../../test/support/machine.js';
import { execute, race } from './harness.js';

export const needs = ['data'];

const LAYOUTS: Record<string, (cidrs: string[]) => string[]> = {
  'a plain list': (cidrs) => cidrs,
  'nginx deny lines': (cidrs) => cidrs.map((cidr) => `deny ${cidr};`),
  CSV: (cidrs) => ['No,IP range,Owner,Note', ...cidrs.map((cidr, index) => `${index},${cidr},Kim,"added, 2026"`)],
};

/** No other tool reads these layouts, so each is timed against itself: ten times the lines may take ten times as long. */
export default async function run(): Promise<void> {
  const folder = tempDir();
  for (const [layout, linesOf] of Object.entries(LAYOUTS)) {
    const contenders = [200, 20_000, 200_000].map((count) => {
      const cidrs = Array.from({ length: count }, (_, at) => `${20 + (at >> 16)}.${(at >> 8) & 255}.${at & 255}.0/25`);
      const file = join(folder, `${count}.txt`);
      writeFileSync(file, linesOf(cidrs).join('\n'));
      const command = [process.execPath, CLI, 'compare', file, '--json', '--from', LATEST, '--state-dir', folder];
      let output = '';
      return {
        name: `${grouped(count)} lines`,
        run: () => {
          output = execute(command, {}, [4]);
        },
        check: () => {
          const { entries, invalid } = JSON.parse(output);
          assert.equal(entries + invalid.length, count);
        },
      };
    });
    await race(`compare, whole process: ${layout}`, contenders, 1);
  }
}
