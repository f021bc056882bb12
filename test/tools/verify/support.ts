import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gateway } from '../../support/gateway.js';
import { type Host, local, namespace, until } from '../../support/host.js';

/** In the sample ranges of common-crawlers, of the customers' file and of Google's own fetchers, and in none. */
export const [CRAWLER, CUSTOMER, FETCHER, STRANGER] = ['66.249.1.1', '107.178.1.1', '142.250.1.1', '203.0.113.9'];

/** A gateway with no snapshot, whose commands can be given standard input and files. */
export function laptop(settings = {}, host: Host = local) {
  const gate = gateway(settings, host);
  return {
    ...gate,
    pipe: (input: string | Uint8Array, ...args: string[]) =>
      host.crawlgate(['--config', gate.file, ...args], { input }),
    save(name: string, content: string[] | string | Uint8Array) {
      writeFileSync(join(gate.dir, name), Array.isArray(content) ? `${content.join('\n')}\n` : content);
      return join(gate.dir, name);
    },
  };
}

const SILENT_SERVER = "require('node:dgram').createSocket('udp4').bind(5399, '127.0.0.1', () => console.log('up'))";

/** For dnsmasq: queries under this name go to a server that never answers. */
export const silence = (name: string) => `server=/${name}/127.0.0.1#5399`;
/** For dnsmasq: a name and an address that lead to each other. */
export const both = (name: string, address: string) => `host-record=${name},${address}`;
/** For dnsmasq: a reverse name alone. */
export const ptr = (address: string, name: string) => `ptr-record=${reverse(address)},${name}`;
export const reverse = (address: string) => `${address.split('.').reverse().join('.')}.in-addr.arpa`;

/** For dnsmasq: a real crawler's records, by which a resolver shows that it sees the internet. */
export const KNOWN_CRAWLER = both('crawl-66-249-66-1.googlebot.com', '66.249.66.1');

/** A laptop with no route out, and a dnsmasq that knows these records and no others. */
export async function withDns(records: string[], settings = {}) {
  const host = await namespace();
  const gate = laptop(settings, host);
  const options = ['port=5353', 'no-resolv', 'no-hosts', 'log-queries', 'local=/#/', ...records];
  const silent = host.start([process.execPath, '-e', SILENT_SERVER]);
  const server = host.start(['dnsmasq', '--no-daemon', `--conf-file=${gate.save('dnsmasq.conf', options)}`]);
  await until(() => silent.output().includes('up') && server.output().includes('started'));
  return {
    ...gate,
    resolver: ['--resolver', '127.0.0.1:5353'],
    /** The names that the server has been asked about. */
    queries: () => server.output().match(/(?<=query\[\w+\] )\S+/g) ?? [],
  };
}
