import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempDir } from '../support/cleanup.js';
import { launchDaemon } from '../support/daemon.js';
import { standIns } from '../support/firewall.js';
import { gateway } from '../support/gateway.js';
import { local, until } from '../support/host.js';

test('the daemon says again that it is ready, since an old systemd can drop a message', async () => {
  const file = join(tempDir(), 'messages');
  launchDaemon(gateway(), local, {
    NOTIFY_SOCKET: 'unused',
    ...standIns({ 'systemd-notify': `echo "$*" >> ${file}` }),
  });
  const ready = () => readFileSync(file, 'utf8').match(/^READY=1.*/gm);
  await until(() => ready().length >= 2);
  expect(ready().slice(0, 2)).toEqual([expect.stringContaining('STATUS='), 'READY=1']);
});
