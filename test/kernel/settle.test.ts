import { expect, test } from 'vitest';
import { readSettled } from '../../src/kernel/firewalld/settle.js';

test.each([
  ['is being filled', [0, 1000, 2000, 2500], 2500],
  ['has lost entries', [0, 2000, 2000], 2000],
])("firewalld's set is judged once it stands still, if it %s", async (_, sizes, judged) => {
  const read = async () => ({ size: sizes.shift() });
  expect([await readSettled(read, ({ size }) => size === 2500, 0), sizes]).toEqual([{ size: judged }, []]);
});
