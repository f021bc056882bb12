import { existsSync } from 'node:fs';
import { readIfPresent, writeAtomic } from '../../base/system/files.js';
import type { NamedSet } from '../sets.js';

const HOME = '/etc/firewalld';
const DEFAULT_MAXELEM = 65_536;
/** It marks an ipset as ours, and firewalld keeps it when it rewrites the file. */
const DESCRIPTION = 'Written by crawlgate, which overwrites any edit.';

const pathOf = (name: string): string => `${HOME}/ipsets/${name}.xml`;

export function ipsetXml({ name, family, prefixes = [] }: NamedSet): string {
  return [
    '<?xml version="1.0" encoding="utf-8"?>',
    '<ipset type="hash:net">',
    `  <short>${name}</short>`,
    `  <description>${DESCRIPTION}</description>`,
    `  <option name="family" value="${family === 'ipv4' ? 'inet' : 'inet6'}"/>`,
    `  <option name="maxelem" value="${Math.max(DEFAULT_MAXELEM, prefixes.length)}"/>`,
    ...prefixes.map((cidr) => `  <entry>${cidr}</entry>`),
    '</ipset>\n',
  ].join('\n');
}

/** The entries that firewalld loads at a reload or a boot, if there is a whole file. Refuses an ipset that is not ours. */
export function readPermanent(name: string): string[] | undefined {
  if (!existsSync(HOME)) throw new Error(`firewalld is not installed: there is no ${HOME}`);
  const xml = readIfPresent(pathOf(name))?.toString() ?? '';
  if (xml && !xml.includes(DESCRIPTION)) {
    throw new Error(
      `firewalld has an ipset ${name} that crawlgate did not make. To hand it over, run: ` +
        `sudo firewall-cmd --permanent --ipset=${name} --set-description='${DESCRIPTION}'`,
    );
  }
  if (!xml.trimEnd().endsWith('</ipset>')) return undefined;
  return [...xml.matchAll(/<entry>(.*?)<\/entry>/g)].map(([, entry = '']) => entry);
}

/** firewalld's own way of saving rewrites a file in place, which a full disk would cut. */
export function writePermanent(set: NamedSet): void {
  writeAtomic(pathOf(set.name), ipsetXml(set));
}
