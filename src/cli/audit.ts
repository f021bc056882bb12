import { type Command, Option } from 'commander';
import { addCommand, onRun } from './command.js';

export function auditCommand(program: Command): void {
  const repeated = (value: string, before: string[] = []): string[] => [...before, ...value.split(',')];
  const command = addCommand(program, 'audit [log...]', 'find fake crawlers, and refused real ones, in access logs', [
    'crawlgate audit --all-sources /var/log/nginx',
    'crawlgate audit --trust-proxy 10.0.0.0/8 --html report.html access.log',
    'crawlgate audit --since 2027-01-01 --robots robots.txt access.log*',
    'crawlgate audit --no-dns --fakes < access.log',
  ])
    .option('--log-format <format>', "the server's own log_format or LogFormat string, or a built-in layout's name")
    .option('--since <date>', 'count only requests from this time on, or of the last 30m, 1h or 7d')
    .option('--until <date>', 'count only requests up to this time; a day alone includes that day, in UTC')
    .option('--all-sources', 'also download, into memory, the file of each crawler that the log claims')
    .option('--no-dns', 'use the ranges alone')
    .option('--resolver <address[:port]>', "the DNS server (default: the system's)")
    .option(
      '--trust-proxy <cidr>',
      'believe X-Forwarded-For from these addresses, or this source; may be repeated',
      repeated,
    )
    .option('--not-proxy <cidr>', 'judge these addresses even if they look like proxies; may be repeated', repeated)
    .option('--robots <file>', 'also list what genuine crawlers fetched that this robots.txt disallows')
    .option('--fakes', 'print only the fake addresses, for a blocklist')
    .option('--html <file>', 'also write the report as one page')
    .addOption(new Option('--lang <language>', "the page's language").choices(['en', 'ko']).default('en'));
  onRun(command, () => import('./run/audit.js'));
}
