import type { Command } from 'commander';
import { auditCommand } from './audit.js';
import { compareCommand } from './compare.js';
import { verifyCommand } from './verify.js';

export function crawlerCommands(program: Command): void {
  for (const add of [verifyCommand, auditCommand, compareCommand]) add(program);
}
