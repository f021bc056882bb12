import { beforeEach } from 'vitest';
import { lacking } from './machine.js';

/** The tests of this file or `describe` block skip where a need is not met, naming it. With CI=true they fail. */
export function needs(...wanted: string[]) {
  const missing = lacking(wanted);
  if (missing.length === 0) return;
  beforeEach(({ skip }) => {
    const note = `needs ${missing.join(', ')}`;
    if (process.env.CI === 'true') throw new Error(note);
    skip(note);
  });
}
