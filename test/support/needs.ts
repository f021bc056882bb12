import { beforeEach } from 'vitest';
import { lacking } from './machine.js';

/**
 * The tests of this file or `describe` block skip where a need is not met, naming it. With CI=true they fail, unless
 * they lack only the reference data, which a clone does not have.
 */
export function needs(...wanted: string[]) {
  const missing = lacking(wanted);
  if (missing.length === 0) return;
  const lacksTool = lacking(wanted.filter((need) => need !== 'data')).length > 0;
  beforeEach(({ skip }) => {
    const note = `needs ${missing.join(', ')}`;
    if (lacksTool && process.env.CI === 'true') throw new Error(note);
    skip(note);
  });
}
