#!/usr/bin/env node
import { CommanderError } from 'commander';
import { codeOf, EXIT, messageOf, UsageError } from '../base/errors.js';
import { remark } from './output.js';
import { buildProgram } from './program.js';

function report(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
    return;
  }
  process.exitCode = error instanceof UsageError ? EXIT.usage : EXIT.failed;
  remark(`crawlgate: ${process.env.CRAWLGATE_DEBUG && error instanceof Error ? error.stack : messageOf(error)}`);
}

// A reader that has seen enough, as `head` does, is no failure, and must not cut an update short.
process.stdout.on('error', (error) => codeOf(error) === 'EPIPE' || report(error));
process.stderr.on('error', () => {});

// If Node runs out of work before the command has finished, that is no success.
process.exitCode = EXIT.failed;

buildProgram()
  .parseAsync()
  .catch(report)
  // A plug-in may have left a socket or a timer open, which would keep the process alive for ever.
  .finally(() => setTimeout(() => process.stdout.write('', () => process.exit()), 1000).unref());
