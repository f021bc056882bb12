import type { Command } from 'commander';

export function crawlerCommands(_program: Command): void {}
