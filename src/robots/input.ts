import { createReadStream } from 'node:fs';
import { fileError, messageOf, UsageError } from '../errors.js';
import { grouped, LINE_END, utf8 } from '../text.js';
import { type Address, parseAddress } from './address.js';

const MAX_LIST_MIB = 128;
const MAX_LINES = 1_000_000;

/** Reads a file, a pipe or, for `-`, standard input, and stops once it has more than `limit` bytes. */
export async function readStart(path: string, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path, { highWaterMark: 2 ** 20 })) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > limit) break;
    }
  } catch (error) {
    throw fileError('read', path, error);
  }
  return Buffer.concat(chunks);
}

/** One URL or path a line. Blank lines and lines that start with `#` are passed over. */
export async function readAddresses(path: string): Promise<Address[]> {
  const limit = MAX_LIST_MIB * 2 ** 20;
  const bytes = await readStart(path, limit);
  const addresses: Address[] = [];
  let number = 0;
  try {
    if (bytes.length > limit) throw new Error(`the limit is ${MAX_LIST_MIB} MiB; split the list`);
    const lines = utf8(bytes).split(LINE_END, MAX_LINES + 2);
    if (lines.length > MAX_LINES + 1) throw new Error(`the limit is ${grouped(MAX_LINES)} lines; split the list`);
    for (const line of lines) {
      number++;
      const text = line.trim();
      if (text && !text.startsWith('#')) addresses.push(parseAddress(text));
    }
    if (addresses.length === 0) throw new Error('it holds no URL');
  } catch (error) {
    const where = error instanceof UsageError ? `, line ${number}` : '';
    throw new UsageError(`${path === '-' ? 'standard input' : path}${where}: ${messageOf(error)}`);
  }
  return addresses;
}
