import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SAMPLE } from './feeds.js';
import { gateway } from './gateway.js';
import { LATEST } from './machine.js';

/** The prefixes in one of Google's real files. */
export function realPrefixes(source: string): string[] {
  return JSON.parse(readFileSync(join(LATEST, `${source}.json`), 'utf8')).prefixes.flatMap(Object.values);
}

/** A gateway that has synced Google's real prefixes, dated today. It needs the reference data. */
export async function realGateway() {
  const prefixes = Object.fromEntries(Object.keys(SAMPLE).map((source) => [source, realPrefixes(source)]));
  const gate = gateway();
  gate.publish(prefixes);
  const { exitCode, all } = await gate.run('sync');
  if (exitCode !== 0) throw new Error(all);
  return { ...gate, prefixes };
}
