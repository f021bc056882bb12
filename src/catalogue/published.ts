import type { SourceSettings } from '../sources/schema.js';

/** The built-in lists that are no crawler's. */
export const PUBLISHED: Record<string, SourceSettings> = {
  cloudflare: {
    url: 'https://api.cloudflare.com/client/v4/ips',
    operator: 'Cloudflare',
    control: 'customers',
    cdn: true,
    // It has listed a /12 and a /29.
    widestIpv4: 12,
    widestIpv6: 28,
  },
};
