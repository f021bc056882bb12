import { prefixOf, toPrefixes } from '../../base/ip/prefix.js';
import { merge, type Range, type RangeSet } from '../../base/ip/ranges.js';
import { DAY, dayOf } from '../../base/time.js';
import { AGENTS, type Agent } from '../../catalogue/agents.js';
import { CATALOGUE } from '../../catalogue/catalogue.js';
import { parseFeed } from '../../sources/feed.js';
import { anyOf, claimPattern, hintWords } from '../../verdict/claim.js';
import { PRIVATE } from '../../verdict/client.js';
import { inOrderOfTrust } from '../../verdict/operators.js';
import { noRanges, type Period, periodOf } from '../../verdict/period.js';
import { turnOnLine } from '../../verdict/reasons.js';
import { isJudgedAlike, isNeeded, judge } from '../../verdict/verdict.js';
import { defineExporter, type Files } from '../exporter.js';
import { lines, NOTICE } from '../lines.js';
import type { SourceView } from '../source-view.js';

/** Agents that get the same verdict from every address. The first stands for them all, and names the group. */
interface Group {
  claim: Agent;
  tokens: string[];
  /** The start of the UTC day on which its ranges go stale; none if they are missing, and nobody is fake. */
  expiry: number | undefined;
  /** The sources that it needs and that are off. */
  off: string[];
}

export const nginxVerdict = defineExporter({
  type: 'nginx-verdict',
  everyList: true,
  partial: true,
  render(_lists, _options, { sources, proxies }): Files {
    const period = periodFrom(sources, merge(proxies.map(prefixOf)));
    const groups = groupsOf(period, sources);
    const hasRanges = ({ claim }: Group): boolean =>
      period.sources.some(({ source, feeds }) => source.operator === claim.operator && feeds.length > 0);
    return {
      'verdict.conf': lines([
        `# ${NOTICE}`,
        '# Include it in "http". It sets $crawlgate_verdict to genuine, customer, fake or unknown, or to "" if the',
        '# request claims no crawler. It refuses nobody.',
        '',
        '# Most requests get no further than this.',
        'map $http_user_agent $crawlgate_verdict {',
        `    "~*${anyOf(hintWords(AGENTS))}" $crawlgate_judged;`,
        '}',
        '',
        '# The crawler that the request claims to be. Text that only mentions one is skipped.',
        'map $http_user_agent $crawlgate_agent {',
        `    "~*${claimPattern(AGENTS, '(*SKIP)(*FAIL)')}" $1;`,
        '}',
        '',
        "# The verdict that the address gives to the agent's group, or else fake, while the time is before the expiry.",
        'map "$crawlgate_agent $msec $crawlgate_address" $crawlgate_judged {',
        '    default unknown;',
        '    "~^ " "";',
        ...groups.filter(hasRanges).flatMap((group) => groupRows(group, true)),
        '}',
        '',
        'geo $crawlgate_address {',
        ...addressRows(period, groups.filter(hasRanges)),
        '}',
      ]),
    };
  },
});

/** The ranges as if none were stale, since nginx itself compares the time. */
function periodFrom(views: readonly SourceView[], proxies: RangeSet): Period {
  return periodOf(
    inOrderOfTrust([...CATALOGUE.values()]).map((source) => {
      const view = views.find(({ name }) => name === source.name);
      const ranges = noRanges(source, view !== undefined);
      if (!view?.snapshot || !source.listable) return ranges;
      const { bytes, heldBytes } = view.snapshot;
      return { ...ranges, feeds: [parseFeed(bytes)], held: heldBytes ? [parseFeed(heldBytes)] : [] };
    }),
    proxies,
  );
}

function groupsOf(period: Period, views: readonly SourceView[]): Group[] {
  return AGENTS.filter((agent) => AGENTS.find((other) => isJudgedAlike(agent, other)) === agent).map((claim) => {
    const needed = period.sources.filter((ranges) => isNeeded(ranges, claim));
    const times = needed.map(({ source }) => views.find(({ name }) => name === source.name)?.snapshot?.staleFrom);
    return {
      claim,
      tokens: AGENTS.filter((agent) => isJudgedAlike(agent, claim)).map(({ token }) => token),
      // A whole day, so that the file does not change, and nginx is not reloaded, with every pass.
      expiry:
        claim.proof !== 'complete' || times.includes(undefined)
          ? undefined
          : Math.floor(Date.parse(times.sort()[0] ?? '') / DAY) * DAY,
      off: needed.filter(({ enabled }) => !enabled).map(({ source }) => source.name),
    };
  });
}

function groupRows({ claim, tokens, expiry, off }: Group, hasRanges: boolean): string[] {
  const agent = `~*^(?:${tokens.join('|')}) `;
  const listed = hasRanges ? [`    "${agent}.* ${claim.token}=(\\w+)" $1;`] : [];
  if (expiry === undefined) {
    const cause = off.length > 0 ? `without ${turnOnLine(off)}` : 'until its ranges have been read';
    return [`    # ${claim.token}: nobody is fake ${cause}`, ...listed];
  }
  const lastDay = dayOf(new Date(expiry - DAY).toISOString());
  return [
    `    # ${claim.token}: the last valid day is ${lastDay} (UTC)`,
    ...listed,
    `    "${agent}${below(expiry / 1000)}" fake;`,
  ];
}

/** A pattern for the whole seconds of a `$msec` that is less than the limit. nginx cannot compare numbers. */
function below(limit: number): string {
  const digits = [...String(limit)];
  const starts = digits.flatMap((digit, index) =>
    digit === '0' ? [] : `${digits.slice(0, index).join('')}[0-${Number(digit) - 1}]`,
  );
  return `(?=\\d{${digits.length}}\\.)(?:${starts.join('|')})`;
}

/** Cuts the address space wherever a range starts or ends, and has `judge` decide each piece for each group. */
function addressRows(period: Period, groups: readonly Group[]): string[] {
  const feeds = period.sources.flatMap(({ feeds, held }) => [...feeds, ...held]);
  const ranges = [...PRIVATE, ...period.proxies, ...feeds.flatMap(({ addresses }) => addresses)];
  const cuts = [...new Set(ranges.flatMap(({ first, last }) => [first, last + 1n]))].sort((a, b) => (a < b ? -1 : 1));
  const byValue = new Map<string, Range[]>();
  for (const [index, next] of cuts.slice(1).entries()) {
    const address = cuts[index] as bigint;
    const value = groups
      .flatMap(({ claim, expiry }) => {
        const { verdict } = judge({ address, claim, period });
        return verdict === (expiry === undefined ? 'unknown' : 'fake') ? [] : `${claim.token}=${verdict}`;
      })
      .join(' ');
    const pieces = byValue.get(value) ?? [];
    pieces.push({ first: address, last: next - 1n });
    if (value) byValue.set(value, pieces);
  }
  return [...byValue].flatMap(([value, pieces]) =>
    toPrefixes(merge(pieces)).map(({ cidr }) => `    ${cidr} "${value}";`),
  );
}
