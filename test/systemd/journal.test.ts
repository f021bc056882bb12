import { expect, test } from 'vitest';
import { container } from '../support/container.js';
import { until } from '../support/host.js';
import { codeBlocks } from '../support/manual.js';
import { needs } from '../support/needs.js';
import { CONTAINER } from './setup.js';

needs(...CONTAINER);

test("the auditor's command finds a head that the restore unit logged", async () => {
  const { sh } = await container();
  await sh('dpkg -i /packages/*.deb');
  await until(() => sh('journalctl -u crawlgate | grep "Journal head"'), 120);
  await sh(`
    systemctl stop crawlgate
    sed -i 's/^  - type: json/&\\n  - type: text/' /etc/crawlgate/config.yaml
    systemctl restart crawlgate-restore`);
  const [head] = /Journal head: .*/.exec(await sh('crawlgate history --verify'));
  const [command] = /journalctl .*/.exec(codeBlocks('history.md', 'sh').join(''));
  await until(async () => (await sh(command)).includes(head));
  expect(await sh('journalctl -u crawlgate')).not.toContain(head);
});
