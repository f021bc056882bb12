import type { Command } from 'commander';
import { addCommand, onRun } from './command.js';

export function compareCommand(program: Command): void {
  const command = addCommand(program, 'compare <file>', 'check a hand-kept allowlist against the published ranges', [
    'crawlgate compare allowlist.xlsx',
    'crawlgate compare --encoding euc-kr allowlist.csv',
    'crawlgate compare --list google_user_fetchers /etc/nginx/google.conf',
    'crawlgate compare --addresses-only fortigate.conf',
    'ipset save googlebot | crawlgate compare -',
  ])
    .option('--list <name>', 'the list that the file should equal', 'google_crawlers')
    .option('--addresses-only', 'compare the addresses in any file, and judge no rule')
    .option('--encoding <name>', "a text file's encoding, such as euc-kr or utf-16le", 'utf-8');
  onRun(command, () => import('./run/compare.js'));
}
