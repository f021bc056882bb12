import { readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa, type Options } from 'execa';
import { later } from './cleanup.js';
import { CLI } from './machine.js';

/** Polls until the check gives something truthy without throwing, and gives that. */
export async function until<T>(check: () => T | Promise<T>, seconds = 20) {
  const deadline = performance.now() + seconds * 1000;
  for (;;) {
    let failure: unknown = new Error(`not true within ${seconds} s: ${check}`);
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      failure = error;
    }
    if (performance.now() > deadline) throw failure;
    await sleep(50);
  }
}

function host(enter: string[]) {
  const exec = (command: string[], options: Options = {}) => {
    const [program, ...args] = [...enter, ...command];
    return execa(program, args, { all: true, reject: false, ...options } as { all: true });
  };
  return {
    /** The words that put a command on this host. */
    enter,
    /** Runs a command; a failure is in the result. */
    exec,
    /** Runs a shell script that must succeed, and gives its output. */
    sh: async (script: string, options: Options = {}) =>
      (await exec(['sh', '-ec', script], { ...options, reject: true })).stdout,
    crawlgate: (args: string[], options: Options = {}) => exec([process.execPath, CLI, ...args], options),
    /** Starts a server, which ends with the test. `output()` is what it has printed so far. */
    start(command: string[], options: Options = {}) {
      const child = exec(command, options);
      let output = '';
      child.all.on('data', (chunk) => {
        output += chunk;
      });
      later(() => {
        child.kill();
        return child;
      });
      return { child, output: () => output };
    },
  };
}

export type Host = ReturnType<typeof host>;

/** This machine. Nothing run here may touch a firewall or use a default URL. */
export const local = host([]);

/**
 * A host with a kernel firewall of its own, loopback, and no route out. One made from `parent` can be wired to it.
 * One made from `local` needs root, and has no cap on the size of a transaction.
 */
export async function namespace(parent?: Host) {
  const { child, output } = (parent ?? local).start([
    'unshare',
    // In two steps, so that the network's files under /proc belong to the namespace's root.
    ...(parent ? ['-n'] : ['-r', 'unshare', '-n']),
    'sh',
    '-c',
    'ip link set lo up && echo up && exec sleep 7200',
  ]);
  await until(() => output().includes('up'));
  if (readlinkSync(`/proc/${child.pid}/ns/net`) === readlinkSync('/proc/self/ns/net')) throw new Error('no namespace');
  const user = parent === local ? [] : ['-U', '--preserve-credentials'];
  return { ...host(['nsenter', '-t', String(child.pid), '-n', ...user]), pid: child.pid };
}
