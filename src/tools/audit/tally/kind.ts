import { DROPPED } from '../layout/status.js';

/** Why the line itself does not tell who sent the request. */
const LINE_DOUBTS = [undefined, 'proxy', 'two-addresses', 'no-address'] as const;
export type LineDoubt = (typeof LINE_DOUBTS)[number];

/** Whom X-Forwarded-For names while no proxy is trusted: nobody, a visitor, or an address that may be a crawler's. */
const HEADERS = ['none', 'visitor', 'crawler'] as const;

/** What sets one client's requests apart in a tally. */
export interface Kind {
  /** An index into the scan's agents. */
  claim: number;
  doubt: LineDoubt;
  header: (typeof HEADERS)[number];
  /** In Envoy's default format, the client is taken from X-Forwarded-For. */
  isEnvoy: boolean;
  /** The number that the main thread gave the period. */
  period: number;
  /** The status if it is a refusal, or 0. */
  refusal: number;
  /** The line of robots.txt that disallows the request, or 0. */
  rule: number;
}

const [PERIODS, STATUSES] = [2 ** 14, 600 - DROPPED];

/** A kind as one whole number, which is the same in every thread. */
export function packKind({ claim, doubt, header, isEnvoy, period, refusal, rule }: Kind, agentCount: number): number {
  let packed = rule * STATUSES + refusal - DROPPED;
  packed = packed * PERIODS + period;
  packed = packed * 2 + Number(isEnvoy);
  packed = packed * HEADERS.length + (header === 'none' ? 0 : HEADERS.indexOf(header));
  packed = packed * LINE_DOUBTS.length + (doubt ? LINE_DOUBTS.indexOf(doubt) : 0);
  return packed * agentCount + claim;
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
    doubt: LINE_DOUBTS[take(LINE_DOUBTS.length)],
    header: HEADERS[take(HEADERS.length)] as Kind['header'],
    isEnvoy: take(2) === 1,
    period: take(PERIODS),
    refusal: take(STATUSES) + DROPPED,
    rule: rest,
  };
}
