#!/usr/bin/env node
import { CommanderError } from 'commander';
import { codeOf, EXIT, messageOf, UsageError } from '../errors.js';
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

buildProgram().parseAsync().catch(report);
