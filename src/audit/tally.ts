import type { Address } from '../ip/address.js';
import type { Agent } from '../sources/agents.js';
import { HOUR } from '../time.js';
import type { Period } from '../verdict/period.js';
import type { Judgement, Reason, Verdict } from '../verdict/verdict.js';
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
  judgement: Judgement;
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

/** What the requests of one address, claim and period are added to, found once so that counting each is cheap. */
export interface Account {
  claim: Agent;
  period: Period;
  judgement: Judgement;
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
  open(address: Address, claim: Agent, period: Period, judgement: Judgement, others: readonly Account[]): Account {
    let row = others.find((other) => other.judgement.verdict === judgement.verdict)?.row;
    if (!row) {
      const [agents, paths] = judgement.verdict === 'genuine' ? [] : [new Top(), new Top()];
      row = { address, judgement, requests: 0, first: Infinity, last: -Infinity, agents, paths };
      this.rows.push(row);
    }
    const account = { claim, period, judgement, row, requests: 0 };
    this.accounts.push(account);
    return account;
  }

  count(account: Account, hit: Hit): void {
    const { row, judgement } = account;
    const { time, status } = hit;
    account.requests++;
    extend(row, time);
    row.agents?.add(hit.agent);
    row.paths?.add(hit.path);
    if (!Number.isNaN(time)) entry(this.hours, Math.floor(time / HOUR), noCounts)[judgement.verdict]++;
    if (judgement.verdict === 'genuine' && (status === 403 || status === 429 || status >= 500)) this.#refuse(row, hit);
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
    for (const { judgement, requests } of this.accounts) {
      if (judgement.verdict === 'unknown') doubts.set(judgement.reason, (doubts.get(judgement.reason) ?? 0) + requests);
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
