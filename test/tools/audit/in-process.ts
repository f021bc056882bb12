import { Readable } from 'node:stream';
import { CommanderError } from 'commander';
import { vi } from 'vitest';
import { EXIT, messageOf, UsageError } from '../../../src/base/errors.js';
import { buildProgram } from '../../../src/cli/program.js';
import { type Host, local } from '../../support/host.js';
import { laptop } from '../verify/support.js';

async function crawlgate(args: string[], { input = '' }: { input?: string | Uint8Array } = {}) {
  const output = { stdout: '', stderr: '', all: '' };
  const capture = (name: 'stdout' | 'stderr') =>
    vi.spyOn(process[name], 'write').mockImplementation(((text: string, done?: () => void) => {
      output[name] += text;
      output.all += text;
      done?.();
      return true;
    }) as never);
  const stdin = Readable.from([Buffer.from(input as string)], { objectMode: false });
  const spies = [
    capture('stdout'),
    capture('stderr'),
    vi.spyOn(process, 'stdin', 'get').mockReturnValue(stdin as never),
  ];
  let exitCode: number;
  try {
    await buildProgram().parseAsync(args, { from: 'user' });
    exitCode = Number(process.exitCode);
  } catch (error) {
    const isPrinted = error instanceof CommanderError;
    if (!isPrinted) process.stderr.write(`crawlgate: ${messageOf(error)}\n`);
    exitCode = isPrinted || error instanceof UsageError ? EXIT.usage : EXIT.failed;
  } finally {
    process.exitCode = undefined;
    for (const spy of spies) spy.mockRestore();
  }
  const [stdout, stderr, all] = [output.stdout, output.stderr, output.all].map((text) => text.replace(/\n$/, ''));
  return { stdout, stderr, all, exitCode };
}

/** Runs crawlgate's source in this process, one command at a time. An audit of 24 MiB needs the built program's threads. */
export const inProcess = { ...local, crawlgate } as unknown as Host;

/** A laptop whose commands start no process. */
export const quickLaptop = (settings = {}) => laptop(settings, inProcess);
