import { once } from 'node:events';
import { connect } from 'node:net';
import * as z from 'zod';
import { codeOf, messageOf } from '../../base/errors.js';
import { isLoopbackName } from '../../base/net/url.js';
import { inTime } from '../../base/system/deadline.js';
import { readSecret } from '../../base/system/secret.js';
import { defineChannel, RefusedAlert, SEND_SECONDS } from '../channel.js';

const address = z.string().regex(/^[^\r\n]+@[^\r\n]+$/, 'expected an e-mail address');

export const email = defineChannel({
  options: (path) =>
    z
      .strictObject({
        type: z.literal('email'),
        host: z.string().min(1).default('localhost'),
        port: z.int().min(1).max(65535).default(25),
        tls: z.enum(['starttls', 'implicit', 'none']).optional(),
        username: z.string().optional(),
        passwordFile: path.optional(),
        from: address,
        to: z.union([address, z.array(address).min(1)], 'expected an e-mail address, or a list of them'),
      })
      .refine(
        ({ username, passwordFile }) => !username === !passwordFile,
        'expected username and passwordFile together',
      ),

  forPeople: true,

  async send(alert, { host, port, username, passwordFile, from, to, ...options }, { network }): Promise<void> {
    const tls = options.tls ?? (port === 465 ? 'implicit' : isLoopbackName(host) ? 'none' : 'starttls');
    const timeout = SEND_SECONDS * 1000;
    const [{ createTransport }, { tlsOptions }, { log }] = await Promise.all([
      import('nodemailer'),
      import('../../base/net/tls.js'),
      import('../../base/system/log.js'),
    ]);
    // nodemailer asks DNS before it reads /etc/hosts, so a silent resolver would stop mail to localhost.
    const connection = connect({ host, port }).on('error', () => {});
    const transport = createTransport({
      connection,
      host,
      port,
      secure: tls === 'implicit',
      requireTLS: tls === 'starttls',
      ignoreTLS: tls === 'none',
      tls: tlsOptions(network),
      ...(passwordFile && { auth: { user: username, pass: readSecret(passwordFile) } }),
      connectionTimeout: timeout,
      greetingTimeout: timeout,
      socketTimeout: timeout,
    });
    const subject = `[crawlgate ${alert.host}] ${alert.title}`;
    try {
      await inTime(once(connection, 'connect'), SEND_SECONDS, `connecting to ${host}`);
      const mail = { from, to, subject, text: `${alert.text}\n`, date: new Date(alert.time) };
      const { rejected } = await transport.sendMail(mail);
      if (rejected.length > 0) log('error', `${host} took "${alert.title}", but not for ${rejected.join(', ')}.`);
    } catch (error) {
      // EMESSAGE is the answer to the data, as opposed to the login, the sender or the recipients.
      const isRefused = codeOf(error) === 'EMESSAGE' && (error as { responseCode: number }).responseCode >= 500;
      throw isRefused ? new RefusedAlert(messageOf(error)) : error;
    } finally {
      connection.destroy();
    }
  },
});
