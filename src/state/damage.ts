/** Where the state is, and how a message names a command that works on it. */
export interface Home {
  stateDir: string;
  /** How to start a command that works on this same state. */
  command: string;
  /** The same, for a command that changes something: with `sudo` where that takes root. */
  adminCommand: string;
}

/** State that cannot be trusted. It is never taken for a first run, which would bypass the guard. */
export class DamagedState extends Error {
  readonly detail: string;

  constructor({ stateDir, adminCommand }: Home, detail: string) {
    super(
      `The state in ${stateDir} is damaged: ${detail}.\nThe firewall is left as it is.\nRecover: ${adminCommand} recover`,
    );
    this.detail = detail;
  }
}
