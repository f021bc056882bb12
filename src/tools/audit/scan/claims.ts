import { LRUCache } from 'lru-cache';
import type { RangeSet } from '../../../base/ip/ranges.js';
import { HOUR } from '../../../base/time.js';
import type { Agent } from '../../../catalogue/agents.js';
import { type ClaimFinder, claimFinder } from '../../../verdict/claim.js';
import { holds } from '../../../verdict/client.js';
import { disallowFinder } from '../disallow.js';
import type { Request } from '../layout/layout.js';
import { refusalOf } from '../layout/status.js';
import { pathOf } from '../layout/target.js';
import { parseLogTime } from '../layout/time.js';
import { type Kind, packKind } from '../tally/kind.js';
import { type Client, detached, type Sender, visitorsOf } from '../tally/sender.js';
import { cell, REQUESTS } from '../tally/table.js';
import { Tally } from '../tally/tally.js';
import type { Reading } from './reading.js';

/** What every thread needs to know before it scans. Times are in milliseconds since 1970. */
export interface ScanRules {
  agents: readonly Agent[];
  format: string | undefined;
  proxies: RangeSet;
  since: number;
  until: number;
  /** Stands in for the time of a line that has none. */
  now: number;
  robots: Uint8Array | undefined;
  /** A blocklist shows no agents or paths, and the text only those of fakes and of findings. The data has hours too. */
  output: 'blocklist' | 'text' | 'data';
}

/** A period's limits, and the number by which all threads know it. */
export interface NumberedPeriod {
  index: number;
  from: number;
  until: number;
  /** For each operator, the addresses that are genuine whatever they claim. No report shows their agents or paths. */
  genuine: ReadonlyMap<string, RangeSet>;
  /** Every address that any ranges say something about. */
  known: RangeSet;
}

/** A User-Agent header that claims a crawler. */
export interface Claim {
  header: string;
  /** An index into the rules' agents. */
  agent: number;
}

const LONGEST_HEADER = 400;

/** Adds the requests that claim a crawler to a tally. */
export class ClaimCounter {
  tally = new Tally();
  readonly claimOf: ClaimFinder;
  readonly #rules: ScanRules;
  readonly #findPeriod: (time: number) => NumberedPeriod;
  readonly #findDisallow: ReturnType<typeof disallowFinder> | undefined;
  readonly #periods: NumberedPeriod[] = [];
  #period: NumberedPeriod | undefined;
  readonly #agents = new LRUCache<string, { claim: Claim | null }>({ max: 4096 });

  constructor(rules: ScanRules, findPeriod: (time: number) => NumberedPeriod) {
    this.#rules = rules;
    this.claimOf = claimFinder(rules.agents);
    this.#findPeriod = findPeriod;
    this.#findDisallow = rules.robots && disallowFinder(rules.robots);
  }

  claimIn({ agent: logged, layout }: Request): Claim | null {
    const known = this.#agents.get(logged);
    if (known) return known.claim;
    const header = layout.decodeAgent(logged);
    const agent = this.claimOf(header);
    const claim = agent
      ? { header: detached(header.slice(0, LONGEST_HEADER)), agent: this.#rules.agents.indexOf(agent) }
      : null;
    if (logged.length <= LONGEST_HEADER) this.#agents.set(detached(logged), { claim });
    return claim;
  }

  count(request: Request, claim: Claim, { client, doubt }: Sender, reading: Reading): void {
    const { agents, since, until, now, output } = this.#rules;
    const time = parseLogTime(request.time);
    const isDated = !Number.isNaN(time);
    reading.claims++;
    if (!isDated) reading.withoutTime++;
    if (isDated ? time < since || time > until : since > -Infinity || until < Infinity) return;
    const status = refusalOf(request);
    if (status === undefined) reading.withoutStatus++;
    if (request.target === '') reading.withoutPath++;

    const { tally } = this;
    const agent = agents[claim.agent] as Agent;
    const period = this.#periodAt(isDated ? time : now);
    const refusal = status ?? 0;
    const rule = this.#findDisallow?.(agent, request) ?? 0;
    const header = this.#headerOf(request, client, agent, period);
    const isEnvoy = request.layout.name === 'envoy';
    const kind = { claim: claim.agent, doubt, header, isEnvoy, period: period.index, refusal, rule };
    const row = tally.table.rowOf(tally.idOf(client), packKind(kind, agents.length));
    const isNew = cell(tally.table, row, REQUESTS) === 0;
    // Most claims are a real crawler's, whose agents and paths no report shows.
    if (isNew ? this.#isShown(client, agent, kind, period) : tally.table.agents[row] !== undefined) {
      tally.table.describe(row, claim.header, detached(pathOf(request)));
    }
    if (isDated && output === 'data') tally.countHour(row, Math.floor(time / HOUR), 1);
    tally.table.count(row, 1, time, time);
  }

  #headerOf(request: Request, peer: Client, agent: Agent, { known, genuine }: NumberedPeriod): Kind['header'] {
    const visitors = this.#rules.proxies.length === 0 ? visitorsOf(request, peer) : [];
    if (visitors.length === 0) return 'none';
    // DNS, or a download after the scan, may vouch for any address.
    const lacksRanges = agent.proof === 'complete' && !genuine.get(agent.operator)?.length;
    return lacksRanges || visitors.some((visitor) => holds(known, BigInt(visitor))) ? 'crawler' : 'visitor';
  }

  #isShown(client: Client, agent: Agent, { doubt, refusal, rule }: Kind, period: NumberedPeriod): boolean {
    const { output } = this.#rules;
    if (output === 'blocklist') return false;
    if (refusal !== 0 || rule !== 0) return true;
    const cannotBeFake = doubt !== undefined || agent.proof !== 'complete';
    if (output === 'text' && cannotBeFake) return false;
    return doubt !== undefined || !isGenuine(client, agent, period);
  }

  #periodAt(time: number): NumberedPeriod {
    if (this.#period && this.#period.from <= time && time < this.#period.until) return this.#period;
    const known = this.#periods.findLast(({ from, until }) => from <= time && time < until);
    this.#period = known ?? this.#findPeriod(time);
    if (!known) this.#periods.push(this.#period);
    return this.#period;
  }
}

function isGenuine(client: Client, { operator, proof }: Agent, { genuine }: NumberedPeriod): boolean {
  const ranges = proof === 'none' ? undefined : genuine.get(operator);
  return ranges !== undefined && holds(ranges, BigInt(client));
}
