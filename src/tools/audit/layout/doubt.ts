import type { ClaimFinder } from '../../../verdict/claim.js';
import { HOLDS_ADDRESS, type Request } from './layout.js';

// Signs that a line fits its layout, and yet a field is not what the layout takes it for.

/** How an agent starts: with a product and its version, or its comment. */
export const PRODUCT = /^(?!HTTP\/)[\w .-]+\/\d|^[\w-]+ \(/;
/** X-Forwarded-For ends in a bare address or, from Azure, one with a client's high port. A backend's port is low. */
const ENDS_AS_FORWARDED =
  /(?:^|,)\s*(?:[\d.]{7,15}(?::\d{5})?|\[[\da-f:.]+\]:\d{5}|[\da-f]{0,4}:[\da-f]{0,4}:[\da-f:.]{0,40})\s*$/i;
/** The names of fields about the server's side or the page, where an address is nobody's who sent the request. */
const ABOUT_SERVER =
  /^(?:s|sc|x-edge)\W|upstream|server|backend|target|dest|dst|local|listen|pod|node|kubernetes|observer|related/i;
const ABOUT_PAGE = /(?<!client.?|remote.?)host|authority|domain|refer|cookie|ur[il](?![a-z])|path|query|body|version/i;
/** nginx logs the proxy there once it has resolved the client itself. */
const RESOLVED_PROXY = 'realip_remote_addr';
/** The longest agents of crawlers name them within this many characters. */
const ENOUGH_OF_AGENT = 200;

/** Whether a field that no layout knows may hold the peer, or a client that a proxy has named. */
export function mayNameClient(name: string): boolean {
  return !ABOUT_SERVER.test(name) && !ABOUT_PAGE.test(name) && name !== RESOLVED_PROXY;
}

/** Whether a line with no claim in the agent's place has one in another field, which may be the real agent. */
export function hidesClaim({ agent, forwarded, trailing, line }: Request, claimOf: ClaimFinder): boolean {
  if (agent === '') return claimOf(line) !== undefined;
  return trailing !== undefined && !PRODUCT.test(agent) && claimOf(`"${forwarded}${trailing}`) !== undefined;
}

/** Whether the fields after the agent hold an address that may not be X-Forwarded-For, for which the first is taken. */
export function hasStrayAddress({ forwarded, trailing }: Request): boolean {
  if (trailing === undefined) return false;
  return HOLDS_ADDRESS.test(trailing) || (!ENDS_AS_FORWARDED.test(forwarded) && HOLDS_ADDRESS.test(forwarded));
}

/** Whether an agent has a length that captures are often given, or is a browser's that stops in the middle. */
export function looksCutOff(agent: string): boolean {
  if (agent.length >= ENOUGH_OF_AGENT) return false;
  return agent.length === 64 || agent.length === 128 || /^Mozilla\/.*(?:\([^)]*|[^\d)\]])$/.test(agent);
}
