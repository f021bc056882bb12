import type { Config } from '../config/load.js';

/** Where the state is, and how a message names a command that works on it. */
export type Home = Pick<Config, 'stateDir' | 'command'>;

/** State that cannot be trusted. It is never taken for a first run, which would bypass the guard. */
export class DamagedState extends Error {
  readonly detail: string;

  constructor({ stateDir, command }: Home, detail: string) {
    super(
      `The state in ${stateDir} is damaged: ${detail}.\nThe firewall is left as it is.\nRecover: ${command} recover`,
    );
    this.detail = detail;
  }
}
