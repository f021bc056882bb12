import * as z from 'zod';
import { run } from '../../base/system/run.js';
import { defineChannel, SEND_SECONDS } from '../channel.js';

/** Runs a program with the alert as one line of JSON on its standard input. */
export const command = defineChannel({
  options: (path) =>
    z.strictObject({
      type: z.literal('command'),
      command: z
        .array(z.string(), 'expected a list, the program and then each argument, since there is no shell')
        .min(1)
        .transform(([program = '', ...args]) => ({
          program: program.includes('/') ? path.parse(program) : program,
          args,
        })),
    }),
  async send(alert, { command: { program, args } }): Promise<void> {
    await run(program, args, { input: `${JSON.stringify(alert)}\n`, timeoutSeconds: SEND_SECONDS });
  },
});
