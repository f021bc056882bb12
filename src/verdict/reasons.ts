/** Each reason for a verdict in words, with the remedy where there is one. */
export const REASONS = {
  listed: 'in the published ranges',
  confirmed: 'confirmed by reverse and forward DNS',
  unlisted: 'in no published crawler range',
  unconfirmed: 'in no published crawler range, and not confirmed by DNS',
  private: 'a private address; if it is a load balancer, log X-Forwarded-For and audit with --trust-proxy CIDR',
  proxy: 'a proxy that hides the client; log X-Forwarded-For and name every proxy with --trust-proxy CIDR',
  'dns-failed': 'DNS gave no answer; try again, choose another --resolver, or use --no-dns',
  held: 'in a change that is held; see crawlgate status',
  'listed-later': 'published only after the request',
  'before-snapshots': "in the operator's network, and older than every snapshot, so it may have been published then",
  'source-off': "the operator's source is off and DNS has not decided",
  'ranges-missing': "the operator's ranges are missing and DNS has not decided; allow DNS, or sync",
  'ranges-stale': "the operator's ranges were stale and DNS has not decided; allow DNS, or sync newer ranges",
  'ranges-unchecked':
    "in the operator's usual networks, and no guard has checked the download that lacks it; allow DNS, or sync",
  'too-old': 'over a year older than the ranges and DNS, which may have changed since',
  'dns-needed': 'only DNS can confirm this crawler, and it has not decided; allow DNS',
  'partial-proof': "not among the operator's known addresses, but real requests may come from others too",
  'no-proof': "the operator offers no usable way to tell its requests from a fake's",
};

/** The line of the configuration that turns these sources on. */
export function turnOnLine(names: readonly string[]): string {
  return `sources: {${names.map((name) => `${name}: {}`).join(', ')}}`;
}
