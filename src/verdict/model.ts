import { cidrsOf, toPrefixes } from '../base/ip/prefix.js';
import { cutAtEdges, merge } from '../base/ip/ranges.js';
import { DAY, dayOf, type Time } from '../base/time.js';
import type { Agent } from '../catalogue/agents.js';
import type { Source } from '../sources/source.js';
import { claimPattern, hintWords } from './claim.js';
import { PRIVATE } from './client.js';
import { type Period, periodOf } from './period.js';
import { isJudgedAlike, isNeeded, judge, speaksFor } from './verdict.js';

/** The verdicts that need no DNS, as data from which a server's rules are written. */
export interface VerdictModel {
  /** Lower-case words. A header that holds none of them, in any letter case, claims nothing. */
  hints: string[];
  /** For PCRE, ignoring letter case. It matches a header that claims an agent, with the token as its one group. */
  claimPattern: string;
  /** Every token. One that is in no group is always `unknown`. */
  tokens: string[];
  groups: AgentGroup[];
  /** A request with this raw path is never `fake`: a 5xx there stops a real crawler for the whole site. */
  exemptPath: string;
}

export const LISTED_VERDICTS = ['genuine', 'customer', 'unknown'] as const;

/** Agents that get the same verdict from every address, and the prefixes that give each verdict. No two overlap. */
export interface AgentGroup extends Record<(typeof LISTED_VERDICTS)[number], string[]> {
  /** The first token. */
  name: string;
  tokens: string[];
  /** Any other address is `fake` before this time, and `unknown` from then on. With null it is always `unknown`. */
  fakeUntil: Time | null;
  /** The same in words, for a comment. */
  note: string;
}

/** `staleFrom` gives the moment at which the ranges of a source go stale. */
export function verdictModel(
  agents: readonly Agent[],
  latest: Period,
  staleFrom: (source: Source) => number,
): VerdictModel {
  // The server itself compares the time.
  const ageless = latest.sources.map((ranges) => ({ ...ranges, stale: false }));
  const period = periodOf(ageless, latest.proxies);
  const claims = agents.filter((agent) => agents.find((other) => isJudgedAlike(agent, other)) === agent);
  const groups = claims.flatMap((claim): AgentGroup[] => {
    const own = period.sources.filter(({ source }) => speaksFor(source, claim));
    if (claim.proof === 'none' || own.every(({ feeds }) => feeds.length === 0)) return [];

    const stranger = (period.known[0]?.last ?? 0n) + 1n;
    const otherwise = judge({ address: stranger, claim, period });
    const feeds = own.flatMap(({ feeds, held }) => [...feeds, ...held]);
    const pieces = cutAtEdges([...PRIVATE, ...period.proxies, ...feeds.flatMap(({ addresses }) => addresses)])
      .map((piece) => ({ ...piece, verdict: judge({ address: piece.first, claim, period }).verdict }))
      .filter(({ verdict }) => verdict !== otherwise.verdict);
    const listed = (wanted: string): string[] =>
      cidrsOf(toPrefixes(merge(pieces.filter(({ verdict }) => verdict === wanted))));

    const name = claim.token;
    const group = {
      name,
      tokens: agents.filter((agent) => isJudgedAlike(agent, claim)).map(({ token }) => token),
      genuine: listed('genuine'),
      customer: listed('customer'),
      unknown: listed('unknown'),
    };
    if (otherwise.verdict !== 'fake')
      return [{ ...group, fakeUntil: null, note: `${name}: nobody is fake (${otherwise.reason})` }];
    const needed = period.sources.filter((ranges) => isNeeded(ranges, claim));
    // A whole day, so that the files do not change, and the server is not reloaded, with every pass.
    const end = Math.floor(Math.min(...needed.map(({ source }) => staleFrom(source))) / DAY) * DAY;
    const note = `${name}: the last valid day is ${dayOf(new Date(end - DAY).toISOString())} (UTC)`;
    return [{ ...group, fakeUntil: new Date(end).toISOString(), note }];
  });
  return {
    hints: hintWords(agents),
    claimPattern: claimPattern(agents, '(*SKIP)(*FAIL)'),
    tokens: agents.map(({ token }) => token),
    groups,
    exemptPath: '/robots.txt',
  };
}
