import { prefixOf } from './prefix.js';
import { covers, merge, type Range, subtract } from './ranges.js';

/** Multicast, and IANA's special-purpose registries (RFC 6890), as far as they lie in IPv4 or in 2000::/3. */
const SPECIAL = {
  private: ['10.0.0.0/8', '100.64.0.0/10', '172.16.0.0/12', '192.168.0.0/16'],
  local: ['0.0.0.0/8', '127.0.0.0/8', '169.254.0.0/16'],
  documentation: ['192.0.2.0/24', '198.51.100.0/24', '203.0.113.0/24', '2001:db8::/32', '3fff::/20'],
  benchmarking: ['198.18.0.0/15'],
  protocols: ['192.0.0.0/24', '192.52.193.0/24', '2001::/23'],
  '6to4': ['192.88.99.0/24', '2002::/16'],
  as112: ['192.31.196.0/24', '192.175.48.0/24', '2620:4f:8000::/48'],
  multicast: ['224.0.0.0/4'],
  reserved: ['240.0.0.0/4'],
};

const PUBLIC = subtract(
  merge(['0.0.0.0/0', '2000::/3'].map(prefixOf)),
  merge(Object.values(SPECIAL).flat().map(prefixOf)),
);

/** Whether every address in the range is public unicast. */
export function isPublic(range: Range): boolean {
  return covers(PUBLIC, range);
}
