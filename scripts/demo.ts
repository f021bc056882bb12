// The real program against a made-up feed on loopback, in a temporary folder. It touches no firewall.
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { block, feedText, SAMPLE } from '../test/support/feeds.js';

const files = new Map(Object.entries(SAMPLE).map(([name, prefixes]) => [`/${name}.json`, feedText(prefixes)]));
const server = createServer((request, response) => response.end(files.get(request.url ?? ''))).listen(0, '127.0.0.1');
await once(server, 'listening');
const dir = mkdtempSync(join(tmpdir(), 'crawlgate-demo-'));
const config = join(dir, 'config.yaml');
writeFileSync(
  config,
  `stateDir: state\nfrom: http://127.0.0.1:${(server.address() as AddressInfo).port}\nproxy: { noProxy: ["*"] }\n`,
);

async function step(story: string, args: string[], expected: number): Promise<string> {
  console.log(`\n== ${story}\n$ crawlgate ${args.join(' ')}`);
  const { all, exitCode } = await execa(process.execPath, ['dist/crawlgate.cjs', '--config', config, ...args], {
    all: true,
    reject: false,
  });
  console.log(`${all.replaceAll(` --config ${config}`, '')}\n(exit code ${exitCode})`);
  if (exitCode !== expected) throw new Error(`the demo expected exit code ${expected}`);
  return all;
}

try {
  await step('A first sync, of sample ranges that are not for real use.', ['sync'], 0);

  files.set('/common-crawlers.json', feedText([...SAMPLE['common-crawlers'], '66.249.79.0/27']));
  await step('A normal change: one more prefix. An auditor looks first.', ['--dry-run'], 0);
  await step('It passes the guard.', ['sync'], 0);

  files.set('/special-crawlers.json', '<!doctype html><title>Access denied by policy</title>');
  await step('A failed file: a block page comes back. No export changes.', ['sync'], 1);

  files.set('/special-crawlers.json', feedText(SAMPLE['special-crawlers']));
  files.set('/common-crawlers.json', feedText(block('66.249', '4801', 20)));
  const held = await step('That file recovers, but another loses half its ranges. The change is held.', ['sync'], 3);

  await step(
    'A person approves it.',
    ['approve', 'common-crawlers', /approve common-crawlers (\w+)/.exec(held)?.[1] ?? ''],
    0,
  );
  await step('The journal has it all.', ['history'], 0);
} finally {
  server.close();
  rmSync(dir, { recursive: true });
}
