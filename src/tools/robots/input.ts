import { createReadStream } from 'node:fs';
import { fileError, messageOf, UsageError } from '../../base/errors.js';
import { readBounded } from '../../base/system/stream.js';
import { grouped, LINE_END, utf8 } from '../../base/text.js';
import { type CheckedUrl, parseUrl } from './url.js';

const MAX_LIST_MIB = 128;
const MAX_LINES = 1_000_000;

/** Reads a file, a pipe or, for `-`, standard input. It gives one byte more than `limit` if there is more. */
export async function readStart(path: string, limit: number): Promise<Buffer> {
  try {
    const stream = path === '-' ? process.stdin : createReadStream(path, { highWaterMark: 2 ** 20 });
    return (await readBounded(stream, limit + 1)).bytes;
  } catch (error) {
    throw fileError('read', path, error);
  }
}

/** One URL or path a line. Blank lines and lines that start with `#` are skipped. */
export async function readUrls(path: string): Promise<CheckedUrl[]> {
  const limit = MAX_LIST_MIB * 2 ** 20;
  const bytes = await readStart(path, limit);
  const urls: CheckedUrl[] = [];
  let number = 0;
  try {
    if (bytes.length > limit) throw new Error(`the limit is ${MAX_LIST_MIB} MiB; split the list`);
    const lines = utf8(bytes).split(LINE_END, MAX_LINES + 2);
    if (lines.length > MAX_LINES + 1) throw new Error(`the limit is ${grouped(MAX_LINES)} lines; split the list`);
    for (const line of lines) {
      number++;
      const text = line.trim();
      if (text && !text.startsWith('#')) urls.push(parseUrl(text));
    }
    if (urls.length === 0) throw new Error('it holds no URL');
  } catch (error) {
    const where = error instanceof UsageError ? `, line ${number}` : '';
    throw new UsageError(`${path === '-' ? 'standard input' : path}${where}: ${messageOf(error)}`);
  }
  return urls;
}
