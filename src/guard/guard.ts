import { FAMILIES, FAMILY_NAME, type Family, familyOf, parseAddress } from '../base/ip/address.js';
import { cidrsOf, coverageOf, type Prefix, prefixAround } from '../base/ip/prefix.js';
import { covers, inFamily, intersect, merge, overlaps, type RangeSet, sizeOf, subtract } from '../base/ip/ranges.js';
import { abbreviateList, grouped } from '../base/text.js';
import { dayOf, minuteOf, type Time } from '../base/time.js';
import type { Feed } from '../sources/feed.js';
import type { GuardLimits } from '../sources/source.js';

type Ranges = Pick<Feed, 'openEnds' | 'prefixes' | 'addresses' | 'created'>;

export interface Change {
  before: Ranges;
  after: Ranges;
  /** An older snapshot, against which small steps add up. */
  baseline?: { ranges: Ranges; time: Time } | undefined;
}

/** The size of block that counts as a network of its own. */
const NETWORK_LENGTH = { ipv4: 16, ipv6: 32 } as const;

/** Every reason why a change is sharp; none if it is normal. It weighs addresses, so splitting a range is no change. */
export function checkChange({ before, after, baseline }: Change, limits: GuardLimits): string[] {
  const step = FAMILIES.flatMap((family) => weigh(before, after, family, limits));
  const creep =
    baseline && step.length === 0
      ? FAMILIES.flatMap((family) => weigh(baseline.ranges, after, family, limits)).map(
          (reason) => `Against the list of ${dayOf(baseline.time)}: ${reason}`,
        )
      : [];
  return [
    ...step,
    ...creep,
    ...inspectAdditions(before, after, limits),
    ...after.openEnds.flatMap((last) => checkCut(before, after, last)),
    ...checkAge(before, after),
  ];
}

function weigh(before: Ranges, after: Ranges, family: Family, limits: GuardLimits): string[] {
  const name = FAMILY_NAME[family];
  const old = merge(inFamily(before.addresses, family));
  const next = merge(inFamily(after.addresses, family));
  const [total, removed, added] = [sizeOf(old), sizeOf(subtract(old, next)), sizeOf(subtract(next, old))];
  if (total === 0n) return added > 0n ? [`It adds ${name} addresses, of which the source had none.`] : [];

  const prefixes = inFamily(before.prefixes, family);
  const uncovered = prefixes.filter((prefix) => !covers(next, prefix)).length;
  const loss =
    excess('removes', removed, total, `${name} addresses`, limits.maxRemovedPercent) ??
    excess(
      'no longer covers',
      BigInt(uncovered),
      BigInt(prefixes.length),
      `${name} prefixes`,
      limits.maxRemovedPercent,
    );
  const gain = excess('adds', added, total, `${name} addresses`, limits.maxAddedPercent);
  return [loss, gain].filter((reason) => reason !== undefined);
}

function excess(verb: string, part: bigint, whole: bigint, what: string, limit: number): string | undefined {
  if (part * 1_000_000n <= whole * BigInt(Math.round(limit * 10_000))) return undefined;
  // Rounded up, so that a share just past the limit never reads as equal to it.
  const percent = Number((part * 1000n + whole - 1n) / whole) / 10;
  const share =
    verb === 'adds' ? `${grouped(part)} more, on top of ${grouped(whole)}` : `${grouped(part)} of ${grouped(whole)}`;
  const counts = whole < 1n << 40n ? share : '';
  return `It ${verb} ${percent}% of ${what}${counts && ` (${counts})`}; the limit is ${limit}%.`;
}

/** Even a small addition can admit a stranger. */
function inspectAdditions(before: Ranges, after: Ranges, limits: GuardLimits): string[] {
  const added = subtract(after.addresses, before.addresses);
  const adding = after.prefixes.filter((prefix) => overlaps(added, prefix));
  const widest = { ipv4: limits.widestNewIpv4, ipv6: limits.widestNewIpv6 };
  const strange = new Set(inNewNetworks(adding, before.addresses));
  const watched = intersect(added, coverageOf(limits.watched));
  const rules: [string, (prefix: Prefix) => boolean][] = [
    [`wider than /${widest.ipv4} or /${widest.ipv6}`, ({ family, length }) => length < widest[family]],
    ['in a /16 or /32 network where the source had nothing', (p) => limits.holdNewNetworks && strange.has(p)],
    [
      `inside ${abbreviateList(limits.watched)}, where anyone can rent an address`,
      (prefix) => overlaps(watched, prefix),
    ],
  ];
  return rules.flatMap(([rule, breaks]) => {
    const found = cidrsOf(adding.filter(breaks));
    return found.length > 0 ? [`It adds ${abbreviateList(found)}, ${rule}.`] : [];
  });
}

/** The prefixes that reach into a /16 or /32 where none of the known addresses lies. */
export function inNewNetworks(prefixes: readonly Prefix[], known: RangeSet): Prefix[] {
  const networks = networksOf(known);
  return prefixes.filter((prefix) => !covers(networks, prefix));
}

function networksOf(set: RangeSet): RangeSet {
  return merge(
    set.map(({ first, last }) => {
      const length = NETWORK_LENGTH[familyOf(first)];
      return { first: prefixAround(first, length).first, last: prefixAround(last, length).last };
    }),
  );
}

/** A plain list that ends inside its last address is still valid, with another address: 1.2.3.4 for 1.2.3.45. */
function checkCut(before: Ranges, after: Ranges, last: string): string[] {
  const address = parseAddress(last);
  if (address === undefined || covers(before.addresses, { first: address, last: address })) return [];
  const whole = before.prefixes.find((prefix) => prefix.cidr.startsWith(last) && !covers(after.addresses, prefix));
  return whole ? [`It ends in ${last}, where it had ${whole.cidr}, so it may be cut off.`] : [];
}

function checkAge({ created: accepted }: Ranges, { created }: Ranges): string[] {
  if (!created || !accepted || created >= accepted) return [];
  return [
    `Its creationTime, ${minuteOf(created)}, is older than that of the last file accepted, ${minuteOf(accepted)}.`,
  ];
}
