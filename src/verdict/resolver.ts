import { Resolver } from 'node:dns/promises';
import { codeOf, UsageError } from '../base/errors.js';
import { parseAddress } from '../base/ip/address.js';
import { quote } from '../base/text.js';

/** However many name servers the system tries in turn, a query has failed after this long. */
const QUERY_MS = 4000;
/** The resolver is down once this many queries in a row have failed, over at least this long. */
const DOWN_AFTER = { failures: 50, ms: 6000 };
/** While it is down, queries fail at once, and one is sent this often to learn whether it is back. */
const RETRY_MS = 5000;

/** One query and its result. */
export interface DnsStep {
  type: 'PTR' | 'A' | 'AAAA';
  name: string;
  answers: string[];
  /** Why there was no answer. A name that does not exist is an answer, and an empty one. */
  error?: string;
}

export interface DnsResolver {
  /** Never rejects. */
  query(type: DnsStep['type'], name: string): Promise<DnsStep>;
  /** Fails the queries that are under way, and all later ones. */
  close(): void;
}

const FAILURES: Record<string, string> = {
  ETIMEOUT: 'timed out',
  ECONNREFUSED: 'the resolver cannot be reached',
  EREFUSED: 'the resolver refused',
  ESERVFAIL: 'server failure',
};

/** Whether the failure was a reply. Any address's owner can cause one, so it does not show that the resolver is down. */
export function isRejection(error: string): boolean {
  return error === FAILURES.EREFUSED || error === FAILURES.ESERVFAIL;
}

/** Sends queries to `server`, or to the system's resolver, and stops waiting for one that has stopped answering. */
export function openResolver(server: string | undefined, option: string): DnsResolver {
  const resolver = new Resolver({ timeout: 1500, tries: 2 });
  if (server !== undefined) resolver.setServers([checkServer(server, option)]);
  let [failures, failingSince, pausedUntil] = [0, 0, 0];
  let closed = false;
  const isDown = (now: number): boolean => failures >= DOWN_AFTER.failures && now - failingSince >= DOWN_AFTER.ms;

  return {
    async query(type: DnsStep['type'], name: string): Promise<DnsStep> {
      const start = performance.now();
      if (closed || start < pausedUntil) return { type, name, answers: [], error: 'the resolver answers nothing' };
      if (isDown(start)) pausedUntil = start + RETRY_MS;
      const step = await send(resolver, type, name);
      const end = performance.now();
      if (!step.error || isRejection(step.error)) failures = 0;
      else if (failures++ === 0) failingSince = start;
      pausedUntil = isDown(end) ? end + RETRY_MS : 0;
      return step;
    },
    close(): void {
      closed = true;
      resolver.cancel();
    },
  };
}

function send(resolver: Resolver, type: DnsStep['type'], name: string): Promise<DnsStep> {
  return new Promise((resolve) => {
    const fail = (code: string): void => {
      const absent = code === 'ENOTFOUND' || code === 'ENODATA';
      resolve({ type, name, answers: [], ...(!absent && { error: FAILURES[code] ?? code }) });
    };
    const timer = setTimeout(fail, QUERY_MS, 'ETIMEOUT');
    // Not `reverse`, which reads /etc/hosts and reports a timeout as a missing name.
    (resolver.resolve(name, type) as Promise<string[]>)
      .then((answers) => resolve({ type, name, answers }))
      .catch((error) => fail(codeOf(error) ?? 'failed'))
      .finally(() => clearTimeout(timer));
  });
}

function checkServer(server: string, option: string): string {
  const [, bracketed, dotted, port = '53'] = /^(?:\[(.+)\]|([\d.]+))(?::(\d+))?$/.exec(server) ?? [];
  if (parseAddress(bracketed ?? dotted ?? server) === undefined || Number(port) < 1 || Number(port) > 65_535) {
    throw new UsageError(`${option}: expected an address such as 10.0.0.53 or 127.0.0.1:5353, not ${quote(server)}`);
  }
  return server;
}
