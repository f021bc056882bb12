import type { Command } from 'commander';
import { addCommand, onRun } from './command.js';
import type * as Gateway from './run/gateway.js';

/** The commands that keep the ranges in step, and those that look after a gateway. */
export function gatewayCommands(program: Command): void {
  const sync = addCommand(program, 'sync', 'download, check and export the ranges, once', [
    'crawlgate sync',
    'crawlgate sync --dry-run --exit-code',
    'crawlgate sync --from /media/usb/google',
  ]);
  for (const command of [sync, program]) onRun(command, gateway('syncCommand'));

  const daemon = addCommand(program, 'daemon', 'run a pass now and on the schedule, and repair drift every 30 s', [
    'crawlgate daemon --config /etc/crawlgate/config.yaml',
  ]);
  onRun(daemon, gateway('daemonCommand'));

  const status = addCommand(program, 'status', 'show what is in force, held or failing', [
    'crawlgate status',
    'crawlgate status --json',
  ]);
  onRun(status, gateway('statusCommand'));

  const check = addCommand(
    program,
    'check [file]',
    'check a configuration and the files it names, as if it stood at --config; no network, no write',
    ['sudo crawlgate check', 'sudo crawlgate check /tmp/new-config.yaml'],
  );
  onRun(check, gateway('checkCommand'));

  const doctor = addCommand(program, 'doctor', 'check the set-up, from the downloads to the rules', [
    'sudo crawlgate doctor',
    'sudo crawlgate doctor --send-test',
  ]).option('--send-test', 'send a test through each alert channel');
  onRun(doctor, gateway('doctorCommand'));

  const review = addCommand(program, 'review [source]', 'show a held change, with no network and no root', [
    'crawlgate review',
    'crawlgate review common-crawlers --json',
  ]);
  onRun(review, gateway('reviewCommand'));

  const approve = addCommand(
    program,
    'approve <source> <digest>',
    'accept a held change and export it, with no download',
    ['sudo crawlgate approve common-crawlers 3fa9c1d2e07b --reason "CHG-1042: whois says Google"'],
  );
  onRun(withNote(approve), gateway('approveCommand'));

  const rollback = addCommand(
    program,
    'rollback <source> [digest]',
    'withdraw the snapshot in force, and hold every change until the next approve',
    [
      'sudo crawlgate rollback common-crawlers',
      'sudo crawlgate rollback common-crawlers 3fa9c1d2e07b  # only that snapshot',
    ],
  );
  onRun(withNote(rollback), gateway('rollbackCommand'));

  const restore = addCommand(program, 'restore', 'export from the state alone, with no network', [
    'sudo crawlgate restore',
  ]);
  onRun(restore, gateway('restoreCommand'));

  const recover = addCommand(program, 'recover', 'rebuild damaged state from what is still whole', [
    'sudo crawlgate recover',
  ]);
  onRun(recover, gateway('recoverCommand'));

  const forget = addCommand(
    program,
    'forget <list|exporter>',
    'clear what is left of a list or an exporter that has left the configuration',
    ['sudo crawlgate forget search_engines', 'sudo crawlgate forget nftables'],
  );
  forget.option('--blocked', 'end the alert that the rules no longer admit this list, since that is meant');
  onRun(forget, gateway('forgetCommand'));
}

function withNote(command: Command): Command {
  return command
    .option('--reason <text>', 'why, for the journal')
    .option('--by <name>', "on whose word; it is recorded beside the system's user");
}

/** One of the commands in run/gateway.ts, loaded when it is run. */
function gateway<Name extends keyof typeof Gateway>(name: Name): () => Promise<{ run: (typeof Gateway)[Name] }> {
  return async () => ({ run: (await import('./run/gateway.js'))[name] });
}
