import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EXPORTERS } from '../../src/exporters/registry.js';

/** A list of so many prefixes of each family, none of which merge. */
export function listOf(name: string, ipv4: number, ipv6 = 0, octet = 11) {
  return {
    name,
    sources: [name],
    ipv4: Array.from({ length: ipv4 }, (_, at) => `${octet + (at >> 16)}.${(at >> 8) & 255}.${at & 255}.0/27`),
    ipv6: Array.from(
      { length: ipv6 },
      (_, at) => `2a00:${octet}:${((at >> 8) + 1).toString(16)}:${((at & 255) * 2 + 2).toString(16)}::/64`,
    ),
  };
}

/** So many lists with one prefix each. */
export function manyLists(count: number) {
  return Array.from({ length: count }, (_, index) => listOf(`list${index}`, 1));
}

/** A built-in exporter's files, with the JSON ones parsed. */
export async function render(type: string, lists, options = {}) {
  const exporter = EXPORTERS.get(type);
  const context = { time: null, sources: [{ name: 'office', own: true }], pending: [], retired: [] };
  return parsed(exporter.render(lists, exporter.options?.parse(options), context));
}

export function parsed(files) {
  return Object.fromEntries(
    Object.entries(files).map(([name, text]) => [name, name.endsWith('.json') ? JSON.parse(text) : text]),
  );
}

/** The text of each file in a folder. */
export function filesIn(dir: string) {
  return Object.fromEntries(readdirSync(dir).map((name) => [name, readFileSync(join(dir, name), 'utf8')]));
}
