import { formatAddress } from '../../../base/ip/address.js';
import type { Time } from '../../../base/time.js';
import { VERDICTS, type Verdict } from '../../../verdict/verdict.js';
import type { Judged, Outcome } from '../judge.js';
import { CLIENT, cell, FIRST, LAST, REQUESTS, type Rows, Table } from '../tally/table.js';
import type { Tally } from '../tally/tally.js';
import { listTop } from '../tally/top.js';
import { shownAgent, shownPaths } from './log-text.js';
import { type ClientReport, type Clients, type Counts, noCounts, type Span } from './report.js';

/** Sums the tally's rows that have one of these verdicts, by address and verdict. */
export function clientsOf(
  tally: Tally,
  { outcomes, spared }: Judged,
  wanted: readonly Verdict[],
): { clients: Clients; addresses: Counts } {
  const most = outcomes.reduce((count, { verdict }) => count + Number(wanted.includes(verdict)), 0);
  const table = new Table(most);
  const addresses = noCounts();
  /** For each client, its busiest row in the tally, whose reason is given. */
  const busiest = new Int32Array(most).fill(-1);
  outcomes.forEach(({ verdict }, row) => {
    if (!wanted.includes(verdict)) return;
    const client = table.add(cell(tally.table, row, CLIENT), VERDICTS.indexOf(verdict), tally.table, row);
    const before = busiest[client] as number;
    if (before < 0) addresses[verdict]++;
    if (before < 0 || cell(tally.table, row, REQUESTS) > cell(tally.table, before, REQUESTS)) busiest[client] = row;
  });
  const outcomeOf = (client: number): Outcome => outcomes[busiest[client] as number] as Outcome;
  const idOf = (client: number): number => cell(table, client, CLIENT);

  function sorted(verdicts: readonly Verdict[]): number[] {
    const clients: number[] = [];
    for (let client = 0; client < table.size; client++)
      if (verdicts.includes(outcomeOf(client).verdict)) clients.push(client);
    return clients.sort(
      (a, b) =>
        cell(table, b, REQUESTS) - cell(table, a, REQUESTS) ||
        tally.compareIds(idOf(a), idOf(b)) ||
        VERDICTS.indexOf(outcomeOf(a).verdict) - VERDICTS.indexOf(outcomeOf(b).verdict),
    );
  }

  function* list(verdicts: readonly Verdict[]): Generator<ClientReport> {
    for (const client of sorted(verdicts)) {
      const { verdict, reason, source, network } = outcomeOf(client);
      const { requests, first, last } = spanOf(table, client);
      const isGenuine = verdict === 'genuine';
      yield {
        address: nameOf(tally, idOf(client)),
        verdict,
        requests,
        first,
        last,
        reason,
        source: source?.name ?? null,
        network,
        agents: isGenuine ? undefined : listTop(table.agents[client]).map(shownAgent),
        paths: isGenuine ? undefined : shownPaths(listTop(table.paths[client])),
      };
    }
  }

  const blocklist = (): string[] =>
    sorted(['fake']).flatMap((client) => (spared.has(idOf(client)) ? [] : nameOf(tally, idOf(client))));
  return { clients: { list, blocklist }, addresses };
}

function nameOf(tally: Tally, id: number): string {
  const client = tally.clientOf(id);
  return typeof client === 'string' ? client : formatAddress(client);
}

/** The clients' addresses, in numeric order. */
export function addressesOf(tally: Tally, ids: Iterable<number>): string[] {
  return [...ids].sort((a, b) => tally.compareIds(a, b)).map((id) => nameOf(tally, id));
}

export function spanOf(rows: Rows, row: number): Span {
  const [start, end] = [cell(rows, row, FIRST), cell(rows, row, LAST)];
  const first = timeOf(start);
  return { requests: cell(rows, row, REQUESTS), first, last: end === start ? first : timeOf(end) };
}

export function timeOf(time: number): Time | null {
  return Number.isFinite(time) ? new Date(time).toISOString() : null;
}
