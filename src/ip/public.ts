import ipaddr from 'ipaddr.js';
import { prefixOf } from './prefix.js';
import { covers, merge, type Range, subtract } from './ranges.js';

type Block = [{ toString(): string }, number];

/** ipaddr.js keeps IANA's special-purpose blocks, but its `range()` judges one address, not a whole prefix. */
const special = [ipaddr.IPv4, ipaddr.IPv6]
  .flatMap((kind) => Object.values((kind.prototype as unknown as { SpecialRanges: object }).SpecialRanges))
  .flatMap((blocks: Block | Block[]) => (Array.isArray(blocks[0]) ? (blocks as Block[]) : [blocks as Block]))
  .map(([address, length]) => prefixOf(`${address}/${length}`));

const PUBLIC = subtract(merge(['0.0.0.0/0', '2000::/3'].map(prefixOf)), merge(special));

/** Whether every address in the range is public unicast. */
export function isPublic(range: Range): boolean {
  return covers(PUBLIC, range);
}
