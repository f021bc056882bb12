import type { Command } from 'commander';
import type { Config, ConfigFlags } from '../config/load.js';
import type { ExitCode } from '../errors.js';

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

/** Sets what a command does. The handler imports what it needs itself, so that no command pays for another. */
export function onRun<Flags = object>(
  command: Command,
  handler: (flags: Flags & GlobalFlags, args: string[]) => Promise<ExitCode>,
): void {
  command.action(async () => {
    process.exitCode = await handler(command.optsWithGlobals() as Flags & GlobalFlags, command.args);
  });
}

export async function configFrom(flags: ConfigFlags): Promise<Config> {
  return (await import('../config/load.js')).loadConfig(flags);
}
