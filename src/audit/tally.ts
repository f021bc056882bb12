import type { Address } from '../ip/address.js';
import type { Agent } from '../sources/agents.js';
import { HOUR } from '../time.js';
import type { Era } from '../verdict/period.js';
import type { Finding, Reason, Verdict } from '../verdict/verdict.js';
import type { Hit } from './scan/batch.js';
import { Top } from './top.js';

export type Counts = Record<Verdict, number>;

export function noCounts(): Counts {
  return { genuine: 0, customer: 0, fake: 0, unknown: 0 };
}

/** Some requests, and when they came. The times stay infinite if no line had one. */
export interface Run {
  requests: number;
  first: number;
  last: number;
}

/** One address's requests with one verdict. */
export interface Row extends Run {
  address: Address;
  finding: Finding;
  /** Kept for all but the genuine. */
  agents: Top | undefined;
  paths: Top | undefined;
}

/** One genuine crawler's requests that got one refusing status. */
export interface Refusal extends Run {
  crawler: string;
  status: number;
  paths: Top;
  clients: Set<Address>;
}

/** What the requests of one address, claim and era are added to, found once so that counting each is cheap. */
export interface Account {
  claim: Agent;
  era: Era;
  finding: Finding;
  row: Row;
  requests: number;
}

/** The sums of an audit. They grow with the addresses and hours seen, never with the requests. */
export class Tally {
  readonly rows: Row[] = [];
  readonly accounts: Account[] = [];
  readonly refusals = new Map<Agent, Map<number, Refusal>>();
  /** By hours since 1970. */
  readonly hours = new Map<number, Counts>();

  /** `others` are the accounts that the address has already. */
  open(address: Address, claim: Agent, era: Era, finding: Finding, others: readonly Account[]): Account {
    let row = others.find((other) => other.finding.verdict === finding.verdict)?.row;
    if (!row) {
      const [agents, paths] = finding.verdict === 'genuine' ? [] : [new Top(), new Top()];
      row = { address, finding, requests: 0, first: Infinity, last: -Infinity, agents, paths };
      this.rows.push(row);
    }
    const account = { claim, era, finding, row, requests: 0 };
    this.accounts.push(account);
    return account;
  }

  count(account: Account, hit: Hit): void {
    const { row, finding } = account;
    const { time, status } = hit;
    account.requests++;
    extend(row, time);
    row.agents?.add(hit.agent);
    row.paths?.add(hit.path);
    if (!Number.isNaN(time)) entry(this.hours, Math.floor(time / HOUR), noCounts)[finding.verdict]++;
    if (finding.verdict === 'genuine' && (status === 403 || status === 429 || status >= 500)) this.#refuse(row, hit);
  }

  #refuse({ address }: Row, { claim, status, time, path }: Hit): void {
    const refusal = entry(
      entry(this.refusals, claim, () => new Map()),
      status,
      (): Refusal => {
        const run = { requests: 0, first: Infinity, last: -Infinity };
        return { ...run, crawler: claim.token, status, paths: new Top(), clients: new Set() };
      },
    );
    extend(refusal, time);
    refusal.paths.add(path);
    refusal.clients.add(address);
  }

  /** The requests whose verdict is unknown, by reason. */
  doubts(): Map<Reason, number> {
    const doubts = new Map<Reason, number>();
    for (const { finding, requests } of this.accounts) {
      if (finding.verdict === 'unknown') doubts.set(finding.reason, (doubts.get(finding.reason) ?? 0) + requests);
    }
    return doubts;
  }
}

function extend(run: Run, time: number): void {
  run.requests++;
  if (time < run.first) run.first = time;
  if (time > run.last) run.last = time;
}

export function entry<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  const known = map.get(key);
  if (known !== undefined) return known;
  const made = make();
  map.set(key, made);
  return made;
}
