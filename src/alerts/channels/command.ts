import * as z from 'zod';
import { commandField } from '../../base/system/path-field.js';
import { run } from '../../base/system/run.js';
import { defineChannel, SEND_SECONDS } from '../channel.js';

/** Runs a program with the alert as one line of JSON on its standard input. */
export const command = defineChannel({
  options: (path) =>
    z.strictObject({
      type: z.literal('command'),
      command: commandField(path),
    }),
  async send(alert, { command: { program, args } }): Promise<void> {
    await run(program, args, { input: `${JSON.stringify(alert)}\n`, timeoutSeconds: SEND_SECONDS });
  },
});
