import type { Command } from 'commander';
import type { ExitCode } from '../base/errors.js';
import type { ConfigFlags } from '../config/load.js';

/** The flags that every command takes, before or after its name. */
export interface GlobalFlags extends ConfigFlags {
  json?: boolean;
}

/** Adds a command, with examples for its help. */
export function addCommand(parent: Command, usage: string, summary: string, examples: readonly string[]): Command {
  return withExamples(parent.command(usage).description(summary), examples);
}

export function withExamples(command: Command, examples: readonly string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${examples.map((line) => `  ${line}`).join('\n')}`);
}

/** Sets what a command does. Its module in run/ is loaded only then, so that no command pays for another. */
export function onRun<Flags>(
  command: Command,
  load: () => Promise<{ run(flags: Flags, args: string[]): ExitCode | Promise<ExitCode> }>,
): void {
  command.action(async () => {
    process.exitCode = await (await load()).run(command.optsWithGlobals() as Flags, command.args);
  });
}
