import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../base/errors.js';
import { NetworkError } from '../base/net/explain.js';
import { MAX_REDIRECTS, type Reply, request } from '../base/net/http.js';
import type { Network } from '../base/net/network.js';
import { isSecure, shown } from '../base/net/url.js';
import { MIB, readFile } from '../base/system/files.js';
import { plural } from '../base/text.js';
import { SIGNATURE } from './manifest.js';

const MAX_BYTES = 16 * MIB;
/** A longer Retry-After is left to the next pass. */
export const MAX_WAIT_SECONDS = 30;

export interface FetchOptions {
  network: Network;
  download: { timeoutSeconds: number; retries: number };
}

export interface Served {
  /** The URL or path, fit to show. */
  origin: string;
  body: Uint8Array;
  movedTo?: string | undefined;
  /** How many milliseconds this host's clock is ahead of the server's. */
  skew?: number | undefined;
}

/** One file's bytes, from a URL or a path. An error names the place. */
export async function fetchFile(place: URL | string, config: FetchOptions, signal?: AbortSignal): Promise<Served> {
  if (typeof place === 'string') return { origin: place, body: readFile(place, MAX_BYTES) };
  const { timeoutSeconds, retries } = config.download;
  for (let attempt = 1; ; attempt++) {
    let waitSeconds = 2 ** (attempt - 2) * (0.75 + Math.random() / 2);
    try {
      const reply = await request(place, { network: config.network, timeoutSeconds, limit: MAX_BYTES, signal, follow });
      waitSeconds = Math.max(waitSeconds, retryAfter(reply));
      check(reply);
      const movedTo = reply.redirects[0] === 301 || reply.redirects[0] === 308 ? shown(reply.url) : undefined;
      // A cache hands on the origin's Date, and says in Age how long it has kept the reply.
      const skew = Date.now() - Date.parse(String(reply.headers.date)) - Number(reply.headers.age ?? 0) * 1000;
      return { origin: shown(place), body: reply.body, movedTo, skew: Number.isNaN(skew) ? undefined : skew };
    } catch (error) {
      const again = error instanceof NetworkError && error.retryable && attempt <= retries;
      if (!again || waitSeconds > MAX_WAIT_SECONDS) {
        const attempts = attempt > 1 ? `, after ${plural(attempt, 'attempt')}` : '';
        throw new Error(`${shown(place)}: ${messageOf(error)}${attempts}`);
      }
      await sleep(waitSeconds * 1000, undefined, { signal });
    }
  }
}

function follow(target: URL, from: URL): boolean {
  if (target.protocol === 'https:' || (from.protocol === 'http:' && isSecure(target))) return true;
  throw new NetworkError(`it redirects to ${shown(target)}, which is not HTTPS`, false);
}

function check(reply: Reply): void {
  const { status, statusText, redirects, truncated, unframed } = reply;
  if (status >= 300 && status < 400 && redirects.length === MAX_REDIRECTS) {
    throw new NetworkError(`it redirects more than ${MAX_REDIRECTS} times`, false);
  }
  if (status !== 200) {
    const retryable = status >= 500 || status === 408 || status === 429;
    throw new NetworkError(`the server answered HTTP ${status} ${statusText}`.trim(), retryable);
  }
  if (truncated) throw new NetworkError(`the file is too large: the limit is ${MAX_BYTES / MIB} MiB`, false);
  // Node can report a reset as an ordinary close, and so does any proxy on the way.
  if (unframed && !showsCut(reply)) {
    throw new NetworkError('the reply has no Content-Length and is not chunked, so the list may be cut off', false);
  }
}

/** JSON, a web page and a signature are all refused later if they are cut. Half a list of lines is still a list. */
function showsCut({ url, body }: Reply): boolean {
  return /^\s*[{[<]/.test(body.toString('utf8', 0, 4096)) || url.pathname.endsWith(`/${SIGNATURE}`);
}

/** Seconds, from either form of the header. */
function retryAfter({ headers }: Reply): number {
  const value = String(headers['retry-after'] ?? 0);
  return /^\d+$/.test(value) ? Number(value) : (Date.parse(value) - Date.now()) / 1000 || 0;
}
