import type { ExecaMethod, Result } from 'execa';
import { UnreadableError } from '../errors.js';
import { oneLine } from '../text.js';
import { MIB } from './files.js';

export interface RunOptions {
  input?: string;
  timeoutSeconds?: number;
}

/** With `cleanup`, execa would take over this process's signals, and kill a program in the middle of an update. */
const DEFAULTS = { cleanup: false, reject: false } as const;

/** execa, as every program is started. cron and ordinary users have no sbin in their PATH. */
export async function launcher(): Promise<ExecaMethod<typeof DEFAULTS>> {
  const { execa } = await import('execa');
  const PATH = [process.env.PATH, '/usr/bin:/bin:/usr/sbin:/sbin'].filter(Boolean).join(':');
  return execa({ ...DEFAULTS, env: { PATH, LC_ALL: 'C' } });
}

/** Runs a program, with no shell. Gives its output without the last line feed, or throws with its complaint. */
export async function run(program: string, args: readonly string[], options: RunOptions = {}): Promise<string> {
  const { input, timeoutSeconds = 20 } = options;
  const child = (await launcher())(program, args, {
    ...(input ? { input } : { stdin: 'ignore' }),
    maxBuffer: 256 * MIB,
  });
  // execa's own timeout goes on waiting for the program's children, for as long as they hold its output open.
  const deadline = setTimeout(() => {
    child.kill('SIGKILL');
    child.stdout.destroy();
    child.stderr.destroy();
  }, timeoutSeconds * 1000);
  const result = await child.finally(() => clearTimeout(deadline));
  if (!result.failed) return result.stdout;
  throw child.killed ? new Error(`${program} did not finish within ${timeoutSeconds} s`) : explain(program, result);
}

function explain(program: string, { code, exitCode, signal, stderr, isMaxBuffer }: Result<typeof DEFAULTS>): Error {
  if (code === 'ENOENT') return new UnreadableError(`${program} is not installed, or not in PATH`);
  if (isMaxBuffer) return new Error(`${program} printed too much`);
  if (/Operation not permitted|you must be root/.test(stderr)) {
    return new UnreadableError(`${program} is not permitted; it needs root or CAP_NET_ADMIN`);
  }
  const complaint = oneLine(stderr.split('\n')[0] ?? '', 300);
  return new Error(`${program} failed: ${complaint || signal || code || `exit code ${exitCode}`}`);
}
