import type { Reporter, TestModule } from 'vitest/node';

/** Ends a run with one line on what it left out, and why. */
export const skipReporter: Reporter = {
  onTestRunEnd(modules: readonly TestModule[]) {
    const notes = modules.flatMap((module) =>
      [...module.children.allTests('skipped')].flatMap((test) => (test.result() as { note?: string }).note ?? []),
    );
    const missing = new Set(notes.flatMap((note) => note.replace('needs ', '').split(', ')));
    const hasRun = (name: string) => modules.some(({ project }) => project.name === name);
    const skipped = [
      notes.length > 0 && `${notes.length} tests, for want of ${[...missing].join(', ')}`,
      !hasRun('slow') && "the long runs, and the tests with the clouds' clients (npm run test:slow)",
      !hasRun('systemd') && 'the tests that boot Debian hosts, which need root (npm run test:systemd)',
    ].filter(Boolean);
    if (skipped.length > 0) console.log(`Skipped: ${skipped.join('; and ')}.`);
  },
};
