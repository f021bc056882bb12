import type { Readable } from 'node:stream';
import type { Address } from '../../base/ip/address.js';
import { quote } from '../../base/text.js';
import { parseClient } from '../../verdict/client.js';

const LONGEST_LINE = 16 * 1024 * 1024;

export function notAnAddress(text: string): string {
  const fault = `${quote(text, 60)} is not an IP address`;
  if (text.includes('\0')) return `${fault}; save the list as UTF-8`;
  return /\/\d+$/.test(text) ? `${fault}; to check ranges, use crawlgate compare` : fault;
}

/** Addresses as they arrive, a chunk at a time. Comments, and the counts of `uniq -c`, are passed over. */
export async function* readAddresses(input: Readable, refuse: (message: string) => void): AsyncGenerator<Address[]> {
  let number = 0;
  const parse = (lines: readonly string[]): Address[] => {
    const addresses: Address[] = [];
    for (const line of lines) {
      number++;
      const alone = parseClient(line);
      if (alone !== undefined) {
        addresses.push(alone);
        continue;
      }
      for (const word of wordsOf(line)) {
        const address = parseClient(word);
        if (address === undefined) refuse(`line ${number}: ${notAnAddress(word)}`);
        else addresses.push(address);
      }
    }
    return addresses;
  };
  let rest = '';
  for await (const chunk of input.setEncoding('utf8')) {
    const lines: string[] = chunk.replaceAll('\r\n', '\n').split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    if (rest.length > LONGEST_LINE) throw new Error(`line ${number + 1} is over 16 MiB; give one address a line`);
    yield parse(lines);
  }
  yield parse([rest]);
}

function wordsOf(line: string): string[] {
  return line.replace(/#.*|^\s*\d+\s+(?=\S)/g, '').match(/[^\s,;"']+/g) ?? [];
}
