import type { Allowlist } from '../../compare/allowlist.js';
import { loadConfig } from '../../config/load.js';
import { EXIT, type ExitCode, fileError } from '../../errors.js';
import { systemClock } from '../../time.js';
import type { GlobalFlags } from '../command.js';
import { print, printJson, remark } from '../output.js';

const MOST_MIB = 16;

export async function run(flags: { list: string } & GlobalFlags, [path = '-']: string[]): Promise<ExitCode> {
  const name = path === '-' ? 'standard input' : path;
  const allowlist = await readAllowlist(path).catch((error) => {
    throw fileError('read', name, error);
  });
  const { compare } = await import('../../compare/compare.js');
  const comparison = await compare(await loadConfig(flags), allowlist, flags.list, systemClock());
  if (flags.json) printJson(comparison);
  else print((await import('../../compare/describe.js')).describeComparison(name, comparison));
  for (const warning of comparison.warnings) remark(warning);
  return comparison.matches ? EXIT.ok : EXIT.finding;
}

/** By stream, since `<(nft list set ...)` is a pipe. */
async function readAllowlist(path: string): Promise<Allowlist> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of path === '-' ? process.stdin : (await import('node:fs')).createReadStream(path)) {
    size += chunk.length;
    if (size > MOST_MIB * 1024 * 1024) throw new Error(`it is too large: the limit is ${MOST_MIB} MiB`);
    chunks.push(chunk);
  }
  // Not strict: addresses are ASCII, whatever code page a spreadsheet wrote the words around them in.
  const text = new TextDecoder().decode(Buffer.concat(chunks));
  const allowlist = (await import('../../compare/allowlist.js')).parseAllowlist(text);
  if (allowlist.entries.length + allowlist.faults.length === 0) throw new Error('it holds no address');
  return allowlist;
}
