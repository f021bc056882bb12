import { NetworkError } from '../../base/net/explain.js';
import { type Reply, type RequestOptions, request } from '../../base/net/http.js';
import type { Network } from '../../base/net/network.js';
import { assetsOf } from './assets.js';
import { MAX_BYTES } from './parse.js';
import { webUrl } from './url.js';

const MAX_PAGE_BYTES = 4 * 1024 * 1024;

/** What a site answered. A string says why there was no answer. */
export interface Site {
  /** As the user gave it. */
  url: URL;
  reply: Reply | string;
  /** The paths of the scripts, stylesheets and icons that the home page loads from this site. */
  assets: string[] | string;
}

export async function fetchSite(url: URL, network: Network, timeoutSeconds: number): Promise<Site> {
  const get = (path: string, options: Pick<RequestOptions, 'limit' | 'follow'>): Promise<Reply | string> =>
    request(new URL(path, url), { network, timeoutSeconds, ...options }).catch((error: unknown) => {
      if (error instanceof NetworkError) return error.message;
      throw error;
    });
  const [reply, home] = await Promise.all([
    get('/robots.txt', { limit: MAX_BYTES, follow: (target) => webUrl(target.href) !== undefined }),
    get('/', { limit: MAX_PAGE_BYTES, follow: (target) => target.origin === url.origin }),
  ]);
  if (typeof home === 'string') return { url, reply, assets: home };
  return { url, reply, assets: home.status < 300 ? assetsOf(home.body.toString(), home.url) : `status ${home.status}` };
}
