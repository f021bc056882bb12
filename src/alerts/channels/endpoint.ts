import * as z from 'zod';
import { NetworkError } from '../../base/net/explain.js';
import { request } from '../../base/net/http.js';
import type { PathField } from '../../base/system/path-field.js';
import { readSecret } from '../../base/system/secret.js';
import { RefusedAlert, SEND_SECONDS, type SendContext } from '../channel.js';

/** A URL that may be a secret, given in place or by file. */
export interface Endpoint {
  url?: string | undefined;
  urlFile?: string | undefined;
}

/** The statuses that speak of the message, and not of the sender or the server. */
const REFUSALS = [400, 413, 422];

const urlSchema = z.url({ protocol: /^https?$/, error: 'expected an http:// or https:// URL' });

export function endpointOptions(type: string): (path: PathField) => z.ZodType<Endpoint> {
  return (path) =>
    z
      .strictObject({ type: z.literal(type), url: urlSchema.optional(), urlFile: path.optional() })
      .refine(({ url, urlFile }) => !url !== !urlFile, 'expected either url or urlFile');
}

export function readUrl(urlFile: string): string {
  const { data } = urlSchema.safeParse(readSecret(urlFile));
  if (!data) throw new Error(`${urlFile} does not hold an http:// or https:// URL`);
  return data;
}

/**
 * A POST of `json`, whose status is all that counts. Without it a GET, which gives the start of the reply.
 * That may echo the secret: never log it.
 */
export async function call({ url, urlFile = '' }: Endpoint, context: SendContext, json?: unknown): Promise<string> {
  const target = new URL(url ?? readUrl(urlFile));
  const limit = json === undefined ? 1024 : 0;
  const reply = await request(target, { ...context, timeoutSeconds: SEND_SECONDS, limit, json }).catch((error) => {
    // With some services the host name is the secret.
    throw error instanceof NetworkError
      ? new Error(
          error.message.replaceAll(target.host, 'its server').replaceAll(`of ${target.hostname}`, 'of its server'),
        )
      : error;
  });
  if (reply.status >= 200 && reply.status <= 299) return reply.body.toString();
  const message = `its server answered HTTP ${reply.status}`;
  throw REFUSALS.includes(reply.status) ? new RefusedAlert(message) : new Error(message);
}
