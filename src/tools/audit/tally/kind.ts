import { DROPPED } from '../layout/status.js';

/** Why the line itself does not tell who sent the request. */
const LINE_DOUBTS = [undefined, 'proxy', 'two-addresses', 'no-address'] as const;
export type LineDoubt = (typeof LINE_DOUBTS)[number];

/** What sets one client's requests apart in a tally. */
export interface Kind {
  /** An index into the scan's agents. */
  claim: number;
  doubt: LineDoubt;
  /** The number that the main thread gave the period. */
  period: number;
  /** The status if it is a refusal, or 0. */
  refusal: number;
  /** The line of robots.txt that disallows the request, or 0. */
  rule: number;
}

const [DOUBTS, PERIODS, STATUSES] = [LINE_DOUBTS.length, 2 ** 14, 1000];

/** A kind as one whole number, which is the same in every thread. */
export function packKind({ claim, doubt, period, refusal, rule }: Kind, agentCount: number): number {
  const doubtIndex = doubt === undefined ? 0 : LINE_DOUBTS.indexOf(doubt);
  return claim + agentCount * (doubtIndex + DOUBTS * (period + PERIODS * (refusal - DROPPED + STATUSES * rule)));
}

export function unpackKind(packed: number, agentCount: number): Kind {
  let rest = packed;
  const take = (count: number): number => {
    const value = rest % count;
    rest = (rest - value) / count;
    return value;
  };
  return {
    claim: take(agentCount),
    doubt: LINE_DOUBTS[take(DOUBTS)],
    period: take(PERIODS),
    refusal: take(STATUSES) + DROPPED,
    rule: rest,
  };
}
