import * as z from 'zod';
import { NetworkError } from '../../base/net/explain.js';
import { request } from '../../base/net/http.js';
import type { PathField } from '../../base/system/path-field.js';
import { readSecret } from '../../base/system/secret.js';
import { BusyError, SEND_SECONDS, type SendContext } from '../channel.js';

/** A URL that may be a secret, given in place or by file. */
export interface Endpoint {
  url?: string | undefined;
  urlFile?: string | undefined;
}

const urlSchema = z.url({ protocol: /^https?$/, error: 'expected an http:// or https:// URL' });

export function endpointOptions(type: string): (path: PathField) => z.ZodType<Endpoint> {
  return (path) =>
    z
      .strictObject({ type: z.literal(type), url: urlSchema.optional(), urlFile: path.optional() })
      .refine(({ url, urlFile }) => !url !== !urlFile, 'expected either url or urlFile');
}

/** A POST of `json`, or a GET without it. Gives the start of the reply, which may echo the secret: never log it. */
export async function call({ url, urlFile = '' }: Endpoint, context: SendContext, json?: unknown): Promise<string> {
  const { data } = urlSchema.safeParse(url ?? readSecret(urlFile));
  if (!data) throw new Error(`${urlFile} does not hold an http:// or https:// URL`);
  const target = new URL(data);
  const reply = await request(target, { ...context, timeoutSeconds: SEND_SECONDS, limit: 1024, json }).catch(
    (error) => {
      // With some services the host name is the secret.
      throw error instanceof NetworkError
        ? new Error(
            error.message.replaceAll(target.host, 'its server').replaceAll(`of ${target.hostname}`, 'of its server'),
          )
        : error;
    },
  );
  if (reply.status >= 200 && reply.status <= 299) return reply.body.toString();
  const message = `its server answered HTTP ${reply.status}`;
  throw [429, 502, 503, 504].includes(reply.status) ? new BusyError(message) : new Error(message);
}
