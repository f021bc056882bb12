import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { UsageError } from '../base/errors.js';
import { auditCommand } from './audit.js';
import { withExamples } from './command.js';
import { compareCommand } from './compare.js';
import { gatewayCommands } from './gateway.js';
import { historyCommand } from './history.js';
import { robotsCommand } from './robots.js';
import { sourcesCommand } from './sources.js';
import { verifyCommand } from './verify.js';

const COMMANDS = [
  gatewayCommands,
  historyCommand,
  sourcesCommand,
  verifyCommand,
  auditCommand,
  compareCommand,
  robotsCommand,
];

export function buildProgram(): Command {
  const program = new Command('crawlgate')
    .description("Keeps firewall and WAF allowlists equal to Google's crawler ranges. With no command, it runs sync.")
    .version(manifest.version)
    .option('--config <file>', 'the configuration (default: /etc/crawlgate/config.yaml, unless --state-dir is given)')
    .option('--state-dir <dir>', 'the state folder')
    .option('--from <dir|url>', 'read each source as <source>.json from this folder or mirror')
    .option('--json', 'print the result as JSON')
    .option('--dry-run', 'sync: show what would change, and write nothing')
    .option('--exit-code', 'sync --dry-run: exit 4 if anything would change')
    .configureHelp({ showGlobalOptions: true })
    .helpCommand(true)
    .exitOverride()
    .hook('preAction', (root, command) => {
      const { dryRun, exitCode, stateDir } = root.opts();
      // Ignoring it would do for real what the user meant to preview.
      if (dryRun && command !== root && command.name() !== 'sync')
        throw new UsageError('--dry-run goes with sync only');
      if (exitCode && !dryRun) throw new UsageError('--exit-code goes with --dry-run');
      if (stateDir === '') throw new UsageError('--state-dir is empty');
    });
  for (const add of COMMANDS) add(program);
  // So that a mistyped command is named. It comes last, because commands inherit the setting when they are added.
  program.allowExcessArguments();
  return withExamples(program, [
    'crawlgate --dry-run',
    'crawlgate verify 66.249.66.1',
    'crawlgate help audit',
  ]).addHelpText(
    'after',
    '\nExit codes: 0 fine, 1 failed, 2 bad usage or configuration, 3 a change is held, 4 a finding.',
  );
}
