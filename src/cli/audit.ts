import { type Command, Option } from 'commander';
import { addCommand, onRun } from './command.js';

export function auditCommand(program: Command): void {
  const command = addCommand(program, 'audit [log...]', 'find fake crawlers, and refused real ones, in access logs', [
    'crawlgate audit /var/log/nginx/access.log*',
    'crawlgate audit --trust-proxy 10.0.0.0/8 --html report.html access.log',
    'crawlgate audit --no-dns --fakes < access.log',
  ])
    .option('--no-dns', 'use the ranges alone')
    .option('--resolver <address[:port]>', "the DNS server (default: the system's)")
    .option(
      '--trust-proxy <cidr>',
      'believe X-Forwarded-For from these addresses; may be repeated',
      (value: string, before: string[] = []) => [...before, ...value.split(',')],
    )
    .option('--fakes', 'print only the fake addresses, for a blocklist')
    .option('--html <file>', 'also write the report as one page')
    .addOption(new Option('--lang <language>', "the page's language").choices(['en', 'ko']).default('en'));
  onRun(command, () => import('./run/audit.js'));
}
