import { type Host, local, until } from './host.js';
import { CLI } from './machine.js';

/** The built daemon, started on a gateway's configuration. */
export function launchDaemon({ file }: { file: string }, host: Host = local, env = {}) {
  const { child, output } = host.start([process.execPath, CLI, 'daemon', '--config', file], { env });
  const passes = () => output().match(/Pass done.*/g) ?? [];
  return {
    child,
    output,
    passes,
    /** A reload starts a pass. Gives that pass's line in the log. */
    pass() {
      const before = passes().length;
      child.kill('SIGHUP');
      return until(() => passes()[before]);
    },
  };
}

/** The same, once its first pass is done. */
export async function startDaemon(...args: Parameters<typeof launchDaemon>) {
  const daemon = launchDaemon(...args);
  await until(() => daemon.passes().length > 0);
  return daemon;
}
