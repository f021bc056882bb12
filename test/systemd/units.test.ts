import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { debianRoot } from '../support/debian.js';
import { ROOT } from '../support/machine.js';
import { needs } from '../support/needs.js';
import { CONTAINER } from './setup.js';

needs(...CONTAINER);

/** The release in which each setting came, by the manual of systemd 257. It gives none for the oldest. */
async function releases() {
  const pages = join(await debianRoot('trixie'), 'usr/share/man/man5');
  const manual = ['unit', 'service', 'socket', 'path', 'exec', 'kill', 'resource-control']
    .map((page) => gunzipSync(readFileSync(join(pages, `systemd.${page}.5.gz`))).toString())
    .join('');
  const entries = [...manual.matchAll(/^\.PP\n(\\fI\w+=.*)\n\.RS 4\n([\s\S]*?)^\.RE\n(?=\.PP\n\\fI\w+=|\.S[HS])/gm)];
  return new Map(
    entries.flatMap(([, names, text]) =>
      [...names.matchAll(/\\fI(\w+)=/g)].map(([, name]) => [
        name,
        Number(/version (\d+)\\&\.\n$/.exec(text)?.[1] ?? 0),
      ]),
    ),
  );
}

test('all that systemd 239 does not know in the units is sandboxing, which it ignores', async () => {
  const units = readdirSync(join(ROOT, 'systemd'))
    .filter((name) => name.startsWith('crawlgate'))
    .map((name) => readFileSync(join(ROOT, 'systemd', name), 'utf8'))
    .join('');
  const distinct = (pattern: RegExp) => [...new Set(units.match(pattern))].sort();
  const since = await releases();
  expect(since.get('LoadCredential')).toBe(247);
  expect(distinct(/^\w+(?==)/gm).filter((name) => !(since.get(name) <= 239))).toEqual([
    'ProtectClock',
    'ProtectHostname',
    'ProtectKernelLogs',
    'ProtectProc',
    'RestrictSUIDSGID',
  ]);
  // Values have releases too. With an unknown group of system calls, 239 would refuse those calls.
  expect(distinct(/@[a-z-]+/g)).toEqual(['@privileged', '@resources', '@system-service']);
  expect(distinct(/^Type=.*/gm)).toEqual(['Type=notify', 'Type=oneshot']);
});
