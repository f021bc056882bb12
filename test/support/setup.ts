import { afterEach, vi } from 'vitest';
import { cleanUp } from './cleanup.js';

// No test may leave this machine by way of the developer's proxy.
for (const name of Object.keys(process.env)) {
  if (/^((https?|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|SUDO_USER)$/i.test(name)) delete process.env[name];
}

// Code called in this process logs to the console, which shows only for a test that fails.
vi.mock('../../src/base/system/log.js', () => ({
  setLogFormat: () => {},
  log: (level, message) => console.log(`${level}: ${message}`),
}));

afterEach(cleanUp);
