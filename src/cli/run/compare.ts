import { createReadStream } from 'node:fs';
import { TextDecoder } from 'node:util';
import { EXIT, type ExitCode, fileError, UsageError } from '../../base/errors.js';
import { readBounded } from '../../base/system/stream.js';
import { quote } from '../../base/text.js';
import { systemClock } from '../../base/time.js';
import { loadConfig } from '../../config/load.js';
import { type Allowlist, readAllowlist } from '../../tools/compare/allowlist.js';
import { compare } from '../../tools/compare/compare.js';
import { describeComparison } from '../../tools/compare/describe.js';
import type { GlobalFlags } from '../command.js';
import { printResult, remark } from '../output.js';

const MAX_MIB = 16;

interface CompareFlags extends GlobalFlags {
  list: string;
  encoding: string;
  addressesOnly?: boolean;
}

export async function run(flags: CompareFlags, [path = '-']: string[]): Promise<ExitCode> {
  const name = path === '-' ? 'standard input' : path;
  const allowlist = await readFile(path, decoderFor(flags.encoding), flags.addressesOnly ?? false).catch((error) => {
    throw fileError('read', name, error);
  });
  const comparison = await compare(await loadConfig(flags), allowlist, flags, systemClock());
  printResult(flags, comparison, () => describeComparison(name, comparison));
  for (const warning of comparison.warnings) remark(warning);
  return comparison.matches ? EXIT.ok : EXIT.finding;
}

function decoderFor(encoding: string): TextDecoder {
  try {
    // Users know Windows' code pages as cp949 and cp1252.
    const label = encoding.replace(/^cp(?=949|125\d)/i, 'windows-');
    // Only UTF-8 is strict: Node's euc-kr lacks Windows' rare syllables, which must not stop a file.
    return new TextDecoder(label, { fatal: /^utf-?8$/i.test(label) });
  } catch {
    throw new UsageError(`--encoding: expected a name such as utf-8, euc-kr or utf-16le, not ${quote(encoding)}`);
  }
}

/** By stream, since `<(nft list set ...)` is a pipe. */
async function readFile(path: string, decoder: TextDecoder, addressesOnly: boolean): Promise<Allowlist> {
  const { bytes, truncated } = await readBounded(
    path === '-' ? process.stdin : createReadStream(path),
    MAX_MIB * 2 ** 20,
  );
  if (truncated) throw new Error(`it is too large: the limit is ${MAX_MIB} MiB`);
  const allowlist = await readAllowlist(bytes, decoder, addressesOnly);
  if (allowlist.entries.length + allowlist.faults.length === 0) throw new Error('it holds no address');
  return allowlist;
}
