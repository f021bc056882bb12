#!/usr/bin/env node
import { subscribe } from 'node:diagnostics_channel';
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

// V8 would spend 200 ms and 30 MB on optimising undici's WebAssembly, and Node would wait for that before it exits.
// The flags are set this late, because any flag of V8 slows down the loading of Node's own modules.
subscribe('undici:client:beforeConnect', () =>
  process.getBuiltinModule('node:v8').setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up'),
);

// If Node runs out of work before the command has finished, that is no success.
process.exitCode = EXIT.failed;

buildProgram()
  .parseAsync()
  .catch(report)
  // A plug-in may have left a socket or a timer open, which would keep the process alive for ever.
  .finally(() => setTimeout(() => process.stdout.write('', () => process.exit()), 1000).unref());
