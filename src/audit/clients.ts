import type { Address } from '../ip/address.js';
import type { RangeSet } from '../ip/ranges.js';
import { holds, parseClient } from '../verdict/client.js';
import type { Dns, DnsEvidence } from '../verdict/dns.js';
import type { Period } from '../verdict/period.js';
import { type Judgement, judge, wantsDns } from '../verdict/verdict.js';
import type { RangeHistory } from '../verify/load-ranges.js';
import { detached, type Hit } from './scan/batch.js';
import { type Account, Tally } from './tally.js';

/** How many requests may wait for DNS before reading pauses. */
const MOST_WAITING = 50_000;
const PROXY: Judgement = { verdict: 'unknown', reason: 'proxy' };

interface Client {
  address: Address;
  /** It is named by --trust-proxy. */
  trusted: boolean;
  accounts: Account[];
  dns: DnsEvidence | undefined;
  /** Its requests since DNS was asked, until the answer comes. */
  waiting: Hit[] | undefined;
}

export interface Rules {
  history: RangeHistory;
  lookup: Dns['lookup'] | undefined;
  proxies: RangeSet;
  /** Stands in for the time of a line that has none. */
  now: number;
}

/** Finds who sent each request, judges it by the time of its line, and asks DNS once an address. */
export class Clients {
  readonly tally = new Tally();
  readonly lookups = new Set<Promise<void>>();
  readonly today: Period;
  readonly #rules: Rules;
  /** By address and by each spelling of it. */
  readonly #known = new Map<string | Address, Client>();
  #waiting = 0;

  constructor(rules: Rules) {
    this.#rules = rules;
    this.today = rules.history.periodAt(rules.now);
  }

  /** `proxied`: the log shows that this request's peer is a proxy, though nobody has said to trust it. */
  add(hit: Hit, proxied: boolean): void {
    const client = this.#sender(hit);
    this.#count(client, hit, proxied || client.trusted);
  }

  /** Waits for DNS if too many requests do, or, at the end, if any does. */
  async settle(most = MOST_WAITING): Promise<void> {
    if (this.#waiting > most) await Promise.all(this.lookups);
  }

  /** Whether the address is some crawler's today, whatever it once claimed to be. */
  isCrawler(address: Address): boolean {
    const question = { address, claim: undefined, period: this.today };
    return judge(question, this.#known.get(address)?.dns).source !== undefined;
  }

  /** From the right, the first hop that is not a trusted proxy. What stands left of it, anyone may have written. */
  #sender({ client, forwarded }: Hit): Client {
    let sender = this.#clientOf(client) as Client;
    if (!sender.trusted) return sender;
    for (const hop of forwarded.split(',').reverse()) {
      const next = this.#clientOf(hop.trim());
      if (next) sender = next;
      if (!next?.trusted) break;
    }
    return sender;
  }

  #clientOf(text: string): Client | undefined {
    const known = this.#known.get(text);
    if (known) return known;
    const address = parseClient(text);
    if (address === undefined) return undefined;
    const trusted = holds(this.#rules.proxies, address);
    const client = this.#known.get(address) ?? { address, trusted, accounts: [], dns: undefined, waiting: undefined };
    this.#known.set(address, client);
    // With a port, nearly every line would be a new spelling.
    if (!/[.\]]\d*:\d+$/.test(text)) this.#known.set(detached(text), client);
    return client;
  }

  #count(client: Client, hit: Hit, isProxy: boolean): void {
    const { history, lookup, now } = this.#rules;
    const { claim } = hit;
    const time = Number.isNaN(hit.time) ? now : hit.time;
    for (const account of client.accounts) {
      const { period, judgement } = account;
      if (account.claim === claim && period.from <= time && time < period.until && (judgement === PROXY) === isProxy) {
        this.tally.count(account, hit);
        return;
      }
    }
    const question = { address: client.address, claim, period: history.periodAt(time) };
    const judgement = isProxy ? PROXY : judge(question, client.dns);
    if (lookup && !client.dns && !isProxy && wantsDns(question, judgement)) {
      this.#defer(client, hit, lookup);
      return;
    }
    const account = this.tally.open(client.address, claim, question.period, judgement, client.accounts);
    client.accounts = client.accounts.concat(account);
    this.tally.count(account, hit);
  }

  #defer(client: Client, hit: Hit, lookup: Dns['lookup']): void {
    if (!client.waiting) {
      const waiting: Hit[] = [];
      client.waiting = waiting;
      const pending = lookup(client.address).then((dns) => {
        client.dns = { ...dns, steps: [] };
        client.waiting = undefined;
        for (const each of waiting) this.#count(client, each, false);
        this.#waiting -= waiting.length;
        this.lookups.delete(pending);
      });
      this.lookups.add(pending);
    }
    client.waiting.push({ ...hit, client: '', forwarded: '', path: detached(hit.path) });
    this.#waiting++;
  }
}
