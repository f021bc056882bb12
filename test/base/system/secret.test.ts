import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { readSecret } from '../../../src/base/system/secret.js';
import { later, tempDir } from '../../support/cleanup.js';

test("a secret out of reach is read from the unit's copy, or else from a credential of its name", () => {
  const [folder, copies, credentials] = [tempDir(), tempDir(), tempDir()];
  const path = join(folder, 'webhook');
  vi.stubEnv('CRAWLGATE_SECRET_COPIES', copies).stubEnv('CREDENTIALS_DIRECTORY', credentials);
  later(() => vi.unstubAllEnvs());
  expect(() => readSecret(path)).toThrow(`cannot read ${path}`);

  mkdirSync(join(copies, folder), { recursive: true });
  for (const place of [join(credentials, 'webhook'), join(copies, path), path]) {
    writeFileSync(place, `from ${place}\n`);
    expect(readSecret(path)).toBe(`from ${place}`);
  }
});
