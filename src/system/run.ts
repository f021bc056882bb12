import { UnreadableError } from '../errors.js';
import { oneLine } from '../text.js';

export interface RunOptions {
  input?: string;
  timeoutSeconds?: number;
}

/** The one place that starts a program. There is no shell. Gives its output, or throws with its complaint. */
export async function run(program: string, args: readonly string[], options: RunOptions = {}): Promise<string> {
  const { input = '', timeoutSeconds = 20 } = options;
  const { execa } = await import('execa');
  const child = execa(program, args, {
    input,
    reject: false,
    timeout: timeoutSeconds * 1000,
    killSignal: 'SIGKILL',
    // A child in flight finishes its transaction, and the daemon's own signal handlers stay in charge.
    cleanup: false,
    // cron and ordinary users have no sbin in their PATH.
    env: { PATH: `${process.env.PATH ?? '/usr/bin:/bin'}:/usr/sbin:/sbin`, LC_ALL: 'C' },
  });
  // A killed script's own children would keep its output open, and us waiting.
  const giveUp = setTimeout(
    () => [child.stdout, child.stderr].map((stream) => stream.destroy()),
    timeoutSeconds * 1000 + 100,
  );
  const result = await child.finally(() => clearTimeout(giveUp));
  if (!result.failed) return result.stdout;
  if (result.code === 'ENOENT') throw new UnreadableError(`${program} is not installed, or not in PATH`);
  if (result.timedOut) throw new Error(`${program} did not finish within ${timeoutSeconds} s`);
  if (/Operation not permitted|you must be root/.test(result.stderr)) {
    throw new UnreadableError(`${program} is not permitted; it needs root or CAP_NET_ADMIN`);
  }
  const complaint = oneLine(result.stderr.split('\n')[0] ?? '', 300);
  throw new Error(
    `${program} failed: ${complaint || (result.signal ?? result.code ?? `exit code ${result.exitCode}`)}`,
  );
}
