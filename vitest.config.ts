import { tmpdir } from 'node:os';
import { defineConfig } from 'vitest/config';
import { skipReporter } from './test/support/skips.js';

const SLOW = 'test/**/*.slow.test.ts';

export default defineConfig({
  test: {
    setupFiles: ['test/support/setup.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Many tests wait for a timeout, or for a server.
    maxWorkers: 5,
    // Loading the source anew for each file would take a tenth of the run.
    isolate: false,
    unstubEnvs: true,
    restoreMocks: true,
    // Legacy iptables locks a file in /run, which only root can open.
    env: { XTABLES_LOCKFILE: `${tmpdir()}/crawlgate-xtables-${process.getuid?.()}.lock` },
    silent: 'passed-only',
    reporters: ['default', skipReporter],
    projects: [
      { extends: true, test: { name: 'host', include: ['test/**/*.test.ts'], exclude: ['test/systemd/**', SLOW] } },
      { extends: true, test: { name: 'slow', include: [SLOW] } },
      {
        extends: true,
        test: {
          name: 'systemd',
          include: ['test/systemd/*.test.ts'],
          globalSetup: 'test/systemd/setup.ts',
          testTimeout: 600_000,
          hookTimeout: 180_000,
          // Containers that run at once share a cgroup tree, where each systemd takes the other's services for its own.
          fileParallelism: false,
        },
      },
    ],
  },
});
