import { accessSync, constants } from 'node:fs';
import { isAbsolute } from 'node:path';
import { readUrl } from '../alerts/channels/endpoint.js';
import { fileError, messageOf, UnreadableError } from '../base/errors.js';
import { tlsOptions } from '../base/net/tls.js';
import type { Command } from '../base/system/path-field.js';
import { readSecret } from '../base/system/secret.js';
import { checkPrivateKey, fingerprintOf } from '../sources/manifest.js';
import type { Config } from './load.js';

/** How each key that names a file is read when it is used. */
const READERS = {
  urlFile: readUrl,
  passwordFile: readSecret,
  keyFile: checkPrivateKey,
  fromKeyFile: fingerprintOf,
  caFile: (caFile: string): unknown => tlsOptions({ caFile }),
  command: checkProgram,
  reload: checkProgram,
};

interface NamedFile {
  key: keyof typeof READERS;
  path: string;
}

/** The files of the configuration that hold a secret. */
export function secretFiles({ network, channels, targets }: Config): NamedFile[] {
  const mirrors = targets.filter(({ exporter }) => exporter.type === 'mirror');
  const entries = [network.proxy ?? {}, ...[...channels, ...mirrors].map(({ options }) => options as object)];
  return entries
    .flatMap(Object.entries)
    .flatMap(([key, path]) => (key === 'urlFile' || key === 'passwordFile' || key === 'keyFile' ? { key, path } : []));
}

/** Reads each file that the configuration names, as a pass would. `unchecked` are those that this user may not open. */
export function checkNamedFiles(config: Config): { faults: string[]; unchecked: string[] } {
  const { network, fromKeyFiles, channels, targets } = config;
  // A bare name is looked up in the PATH of whoever runs the pass.
  const program = (key: 'command' | 'reload', command: Command | undefined): NamedFile[] =>
    command && isAbsolute(command.program) ? [{ key, path: command.program }] : [];
  const files: NamedFile[] = [
    ...secretFiles(config),
    ...fromKeyFiles.map((path): NamedFile => ({ key: 'fromKeyFile', path })),
    ...(network.caFile ? [{ key: 'caFile', path: network.caFile } as const] : []),
    ...channels.flatMap(({ options }) => program('command', (options as { command?: Command }).command)),
    ...targets.flatMap(({ reload }) => program('reload', reload)),
  ];
  const faults: string[] = [];
  const unchecked: string[] = [];
  for (const { key, path } of files) {
    try {
      READERS[key](path);
    } catch (error) {
      const line = `${key}: ${messageOf(error)}`;
      if (error instanceof UnreadableError) unchecked.push(line);
      else faults.push(line);
    }
  }
  return { faults, unchecked };
}

function checkProgram(path: string): void {
  try {
    accessSync(path, constants.F_OK);
  } catch (error) {
    throw fileError('run', path, error);
  }
}
