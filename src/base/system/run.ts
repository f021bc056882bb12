import { type ExecFileException, execFile } from 'node:child_process';
import { UnreadableError } from '../errors.js';
import { oneLine } from '../text.js';

export interface RunOptions {
  input?: string;
  timeoutSeconds?: number;
}

/** The environment of the programs that crawlgate starts. cron and ordinary users have no sbin in their PATH. */
export function childEnvironment(): NodeJS.ProcessEnv {
  const PATH = [process.env.PATH, '/usr/bin:/bin:/usr/sbin:/sbin'].filter(Boolean).join(':');
  return { ...process.env, PATH, LC_ALL: 'C' };
}

/** Runs a program, with no shell. Gives its output without the last line feed, or throws with its complaint. */
export function run(program: string, args: readonly string[], options: RunOptions = {}): Promise<string> {
  const { input = '', timeoutSeconds = 20 } = options;
  const limits = { timeout: timeoutSeconds * 1000, killSignal: 'SIGKILL', maxBuffer: 256 * 1024 * 1024 } as const;
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { ...limits, env: childEnvironment() }, (error, stdout, stderr) => {
      if (!error) resolve(stdout.replace(/\n$/, ''));
      else
        reject(
          error.killed
            ? new Error(`${program} did not finish within ${timeoutSeconds} s`)
            : explain(program, error, stderr),
        );
    });
    // A program that exits without reading its input is judged by its exit code.
    child.stdin?.on('error', () => {}).end(input);
  });
}

function explain(program: string, { code, signal }: ExecFileException, stderr: string): Error {
  if (code === 'ENOENT') return new UnreadableError(`${program} is not installed, or not in PATH`);
  if (/Operation not permitted|you must be root/.test(stderr)) {
    return new UnreadableError(`${program} is not permitted; it needs root or CAP_NET_ADMIN`);
  }
  const complaint = oneLine(stderr.split('\n')[0] ?? '', 300);
  return new Error(
    `${program} failed: ${complaint || (signal ?? (typeof code === 'number' ? `exit code ${code}` : code))}`,
  );
}
