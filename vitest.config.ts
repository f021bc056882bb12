import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    setupFiles: ['test/support/setup.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 3,
    silent: 'passed-only',
    projects: [
      { extends: true, test: { name: 'host', include: ['test/**/*.test.ts'], exclude: ['test/systemd/**'] } },
      // Containers that run at once share a cgroup tree, where each systemd takes the other's services for its own.
      { extends: true, test: { name: 'systemd', include: ['test/systemd/*.test.ts'], fileParallelism: false } },
    ],
  },
});
