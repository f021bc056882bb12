import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SAMPLE } from './feeds.js';
import { gateway } from './gateway.js';
import { LATEST } from './machine.js';

/** A gateway that has synced Google's real prefixes, dated today. It needs the reference data. */
export async function realGateway() {
  const prefixes: Record<string, string[]> = {};
  for (const source of Object.keys(SAMPLE)) {
    const file = JSON.parse(readFileSync(join(LATEST, `${source}.json`), 'utf8'));
    prefixes[source] = file.prefixes.map((entry) => entry.ipv4Prefix ?? entry.ipv6Prefix);
  }
  const gate = gateway();
  gate.publish(prefixes);
  const { exitCode, all } = await gate.run('sync');
  if (exitCode !== 0) throw new Error(all);
  return { ...gate, prefixes };
}
