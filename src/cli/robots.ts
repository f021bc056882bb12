import type { Command } from 'commander';

export function robotsCommand(_program: Command): void {}
