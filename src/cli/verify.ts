import type { Command } from 'commander';
import { addCommand, onRun } from './command.js';

export function verifyCommand(program: Command): void {
  const command = addCommand(program, 'verify [address...]', "tell whether an address is really a crawler's", [
    'crawlgate verify 66.249.66.1',
    'crawlgate verify --at 2026-08-21 66.249.66.1',
    'crawlgate verify --no-dns --json < addresses.txt',
  ])
    .option('--at <date>', 'answer from the snapshot then in force (UTC; a day alone means its end)')
    .option('--agent <header>', 'the User-Agent that the address claimed, or its token, such as Googlebot')
    .option('--dns', 'ask DNS even about addresses in the ranges')
    .option('--no-dns', 'use the ranges alone')
    .option('--resolver <address[:port]>', "the DNS server (default: the system's)");
  onRun(command, () => import('./run/verify.js'));
}
